"""Measures a landing page's HTML. It is only parsed: nothing is rendered, run or fetched."""

import re
from collections import Counter
from dataclasses import dataclass

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding
from resiliparse.parse.html import ElementNode, HTMLTree

from cfx_core import guards
from cfx_core.errors import InputError

MOST_TAGS, MOST_ATTRIBUTES, DEEPEST = 100_000, 1000, 400

_NOT_TYPED_IN = ("hidden", "checkbox", "radio", "submit", "button", "reset", "image")
_COUNTED = {
    "NUM_HEADINGS": "h1, h2, h3, h4, h5, h6",
    "NUM_SCRIPTS": 'script:not([type*="json" i])',
    "NUM_IMAGES": 'img:not([width="1"]):not([width="0"])',  # those are tracking pixels
    "NUM_VIDEOS": "video, audio",
    "NUM_FRAMES": "iframe, embed, object",
    "NUM_INPUT_TEXT": "textarea, input" + "".join(f':not([type="{t}" i])' for t in _NOT_TYPED_IN),
    "NUM_INPUT_CHECKBOX": 'input[type="checkbox" i]',
    "NUM_INPUT_DROPDOWN": "select",
    "NUM_INPUT_RADIO": 'input[type="radio" i]',
    "NUM_BUTTONS": 'button, input[type="submit" i], input[type="button" i], input[type="image" i]',
}
_PRESENT = {
    "VIEW_PORT": 'meta[name="viewport" i]',
    "CLICK_TO_CALL": 'a[href^="tel:" i]',
    "TOUCH_ICON": 'link[rel*="apple-touch-icon" i], link[rel="manifest" i]',
}
_WIDTH_QUERY = re.compile(r"@media[^{;]{0,200}width", re.IGNORECASE)
_HOST = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#:]+)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:")
# A minified menu has no spaces between its links, whose words would run together.
_TOUCHING = re.compile(r"(</(?:a|button)>)(?=<(?:a|button)\b)", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z!]")
_ATTRIBUTE = r"""[\s/]*+[^\s/<>="']++(?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+))?+"""
_SCRIPT_OR_CROWDED_TAG = re.compile(
    r"<script\b[^<>]{0,2000}+>.*?(?:</script|\Z)"
    rf"|(<[a-z][^\s/<>]*+(?:{_ATTRIBUTE}){{{MOST_ATTRIBUTES + 1}}})",
    re.IGNORECASE | re.DOTALL,
)
_HOW_TO_GET_IT = "In your browser, save the page as “HTML only”, or copy its “View source”."


@dataclass(frozen=True)
class LandingPage:
    """A page's text, with and without menus and footers, and its counts by feature."""

    main_text: str
    all_text: str
    counts: dict[str, int]


def decode_page(data: bytes) -> str:
    """The text of an HTML file's `data`, in the encoding that it declares or seems to have."""
    guards.LANDING_PAGE.check(len(data))
    return bytes_to_str(data, detect_encoding(data, from_html_meta=True) or "utf-8").removeprefix(
        "\ufeff"
    )


def read_page(html: str) -> LandingPage:
    """Extract the text of `html`, and count its links, images, fields and other parts."""
    tree = _parse(html)
    root = _root(tree)
    for unseen in _select(root, "noscript, template"):
        unseen.remove()
    counts = {name: len(_select(root, css)) for name, css in _COUNTED.items()}
    counts |= {name: int(root.query_selector(css) is not None) for name, css in _PRESENT.items()}
    counts |= {"MEDIA_QUERIES": int(_adapts_to_width(root)), **_link_counts(root)}
    main_text, all_text = (
        extract_plain_text(tree, main_content=is_main, alt_texts=False, list_bullets=False)
        for is_main in (True, False)
    )
    return LandingPage(main_text, all_text, counts)


def _root(tree: HTMLTree) -> ElementNode:
    assert tree.head and tree.head.parent_element  # the parser always makes both
    return tree.head.parent_element


def _select(root: ElementNode, css: str) -> list[ElementNode]:
    """The library's own list is live: iterating over it runs the query again for each element."""
    return root.query_selector_all(css).values()


def _parse(html: str) -> HTMLTree:
    guards.LANDING_PAGE.check(len(html))
    if html.count("<") > MOST_TAGS:
        raise InputError(f"The page has more than {MOST_TAGS:,} tags.")
    # The parser compares each attribute of a tag with every other.
    if any(_SCRIPT_OR_CROWDED_TAG.findall(html)):
        raise InputError(f"A tag of the page has more than {MOST_ATTRIBUTES:,} attributes.")
    if re.search(r"\A(%PDF|PK\x03|bplist|\{\\rtf)|(?m:^Content-Type: multipart/)", html[:2000]):
        raise InputError(f"This is a document or a web archive, not HTML. {_HOW_TO_GET_IT}")
    if html.strip() and not _TAG.search(html):
        raise InputError(f"This has no HTML tags, and CFX opens no web address. {_HOW_TO_GET_IT}")
    tree = HTMLTree.parse(_TOUCHING.sub(r"\1 ", html))
    # Finding the main text takes time in proportion to the square of the depth.
    if _root(tree).query_selector(" > ".join("*" * (DEEPEST + 1))) is not None:
        del tree  # only this thread may free it, and the error may travel to another
        raise InputError(f"The page's tags are nested more than {DEEPEST} deep.")
    return tree


def _adapts_to_width(root: ElementNode) -> bool:
    styles = (style.text or "" for style in _select(root, "style"))
    linked = root.query_selector('link[media*="width" i], style[media*="width" i]')
    return linked is not None or any(map(_WIDTH_QUERY.search, styles))


def _link_counts(root: ElementNode) -> dict[str, int]:
    """Count internal and external links.

    The page's own site is its canonical address, or else the host that most of its links lead to.
    """
    hosts = Counter(_host(link.getattr("href") or "") for link in _select(root, "a"))
    hosts.pop(None, None)
    stated = root.query_selector('link[rel="canonical" i][href], base[href]')
    commonest = max(hosts, key=lambda host: (hosts[host], host == ""), default="")
    site = (stated and _host(stated["href"])) or commonest
    internal = sum(n for host, n in hosts.items() if host in ("", site) or _is_under(host, site))
    return {"LINKS_INTERNAL_COUNT": internal, "LINKS_EXTERNAL_COUNT": hosts.total() - internal}


def _is_under(host: str | None, site: str | None) -> bool:
    return bool(host and site and (host.endswith(f".{site}") or site.endswith(f".{host}")))


def _host(address: str) -> str | None:
    """Empty for a relative address; None for one that leads to no page, such as `tel:`."""
    address = address.strip().lower()
    if absolute := _HOST.match(address):
        return absolute[1]
    return None if not address or _SCHEME.match(address) else ""
