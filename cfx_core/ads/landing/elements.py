"""The links, pictures, fields and other things on a page, each under a name to find it by."""

import re
from collections import Counter
from urllib.parse import SplitResult, urljoin, urlsplit

from resiliparse.parse.html import ElementNode

from cfx_core.ads.landing.markup import select

_LONGEST_NAME = 80
_NOT_TYPED_IN = ("hidden", "checkbox", "radio", "submit", "button", "reset", "image")
_TYPED_IN = "textarea, input" + "".join(f':not([type="{kind}" i])' for kind in _NOT_TYPED_IN)
_COUNTED = {
    "NUM_HEADINGS": "h1, h2, h3, h4, h5, h6",
    "NUM_INPUT_CHECKBOX": 'input[type="checkbox" i]',
    "NUM_INPUT_DROPDOWN": "select",
    "NUM_INPUT_RADIO": 'input[type="radio" i]',
    "NUM_BUTTONS": 'button, input[type="submit" i], input[type="button" i], input[type="image" i]',
}
_SCRIPTS = 'script:not([type]), script[type=""], script[type*="script" i], script[type="module" i]'
_PIXEL = '[width="0"], [width="1"], [height="0"], [height="1"]'
_UNSEEN_STYLE = re.compile(
    r"display:\s*none|visibility:\s*hidden|(?<![\w-])(?:width|height):\s*[01](?:px)?\s*(?:[;!]|$)"
)
_VIDEO_PLAYER = re.compile(
    r"youtube(?:-nocookie)?\.com/(?:embed|v)/|player\.vimeo\.com|wistia\.(?:com|net)|vidyard\.com"
    r"|loom\.com/embed|dailymotion\.com|brightcove\.net|cloudflarestream\.com|jwplayer\.com"
)
_COUNTRY_ENDING = re.compile(r"\.(?:ac|co|com|edu|gov|ne|net|or|org)\.[a-z]{2}\Z")
_SOURCES = ("data-src", "data-lazy-src", "src", "data", "videoid")  # lazy loading comes first
_UNNAMED_SITE = "https://unnamed.invalid/"  # stands in for an address that is not known
_LONGEST_BASE = 500  # characters: every link is joined to the page's address


def page_elements(root: ElementNode, address: str) -> dict[str, list[str]]:
    """Return, for each feature that is a count, the names of what it counts.

    Args:
        root: The page's `<html>` element.
        address: Where the page came from, or "" if that is unknown.
    """
    frames = [frame for frame in _seen(root, "iframe, embed, object") if _loads_a_page(frame)]
    players = [frame for frame in frames if _VIDEO_PLAYER.search(_source(frame))]
    others = [frame for frame in frames if not _VIDEO_PLAYER.search(_source(frame))]
    images = [image for image in select(root, "img") if not image.matches(_PIXEL)]
    found = {
        **{feature: select(root, css) for feature, css in _COUNTED.items()},
        **_links(root, address),
        "NUM_SCRIPTS": select(root, _SCRIPTS),
        "NUM_IMAGES": _distinct(images),
        "NUM_VIDEOS": _distinct(select(root, "video, audio, lite-youtube, lite-vimeo") + players),
        "NUM_FRAMES": _distinct(others),
        "NUM_INPUT_TEXT": _seen(root, _TYPED_IN),
    }
    return {feature: list(map(_name, elements)) for feature, elements in found.items()}


def shortened(text: str) -> str:
    """`text` on one line, cut to a length that suits a list."""
    line = " ".join(text.split(maxsplit=_LONGEST_NAME)[:_LONGEST_NAME])
    return line if len(line) <= _LONGEST_NAME else f"{line[: _LONGEST_NAME - 1]}…"


def _seen(root: ElementNode, css: str) -> list[ElementNode]:
    """Trackers and traps for robots hide themselves."""
    return [
        element
        for element in select(root, css)
        if not element.matches(f"[hidden], {_PIXEL}")
        and not _UNSEEN_STYLE.search(element.getattr("style") or "")
    ]


def _loads_a_page(frame: ElementNode) -> bool:
    source = _source(frame)
    return bool(source or frame.hasattr("srcdoc")) and not source.startswith(
        ("about:", "javascript:")
    )


def _source(element: ElementNode) -> str:
    """Empty for data in the page itself, which is mostly one placeholder for many pictures."""
    sources = (element.getattr(name) or "" for name in _SOURCES)
    return next((each.strip() for each in sources if each and not each.startswith("data:")), "")


def _distinct(elements: list[ElementNode]) -> list[ElementNode]:
    """Pages repeat things for small and large screens, and in carousels."""
    first: dict[str | int, ElementNode] = {}
    for position, element in enumerate(elements):
        first.setdefault(_source(element) or position, element)
    return list(first.values())


def _name(element: ElementNode) -> str:
    has_own_words = not element.matches("select, textarea, video, audio, iframe, object")
    names = [
        element.text if has_own_words else "",
        *map(element.getattr, ("alt", "aria-label", "title", "placeholder", "name", "value")),
        _source(element).partition("?")[0],
        element.getattr("href"),
    ]
    return next(filter(None, (shortened(name or "") for name in names)), f"<{element.tag}>")


def _links(root: ElementNode, address: str) -> dict[str, list[ElementNode]]:
    """One link for each page led to. Without any address, the site is where most of them lead."""
    stated = root.query_selector('link[rel="canonical" i][href], base[href]')
    address = address or (stated["href"] if stated else "")
    here = _destination(address[:_LONGEST_BASE], _UNNAMED_SITE)
    base = here.geturl() if here else _UNNAMED_SITE
    links: dict[tuple[str, str, str], ElementNode] = {}
    for link in select(root, 'a[href]:not([href^="#"])'):
        if there := _destination(link["href"], base):
            links.setdefault((_host(there), there.path.rstrip("/"), there.query), link)
    site, unnamed = _host(urlsplit(base)), _host(urlsplit(_UNNAMED_SITE))
    if site == unnamed:
        hosts = Counter(host for host, _, _ in links)
        site = max(hosts, key=lambda host: (hosts[host], host == unnamed), default=site)
    found: dict[str, list[ElementNode]] = {"LINKS_INTERNAL_COUNT": [], "LINKS_EXTERNAL_COUNT": []}
    for (host, _, _), link in links.items():
        is_internal = host == unnamed or _site(host) == _site(site)
        found["LINKS_INTERNAL_COUNT" if is_internal else "LINKS_EXTERNAL_COUNT"].append(link)
    return found


def _destination(href: str, base: str) -> SplitResult | None:
    """None for an address that leads to no page, such as `tel:`, or that is malformed."""
    try:
        there = urlsplit(urljoin(base, href.strip()))
    except ValueError:
        return None
    return there if href.strip() and there.scheme in ("http", "https") else None


def _host(address: SplitResult) -> str:
    return (address.hostname or "").removeprefix("www.")


def _site(host: str) -> str:
    """The same for offers.shop.co.uk and help.shop.co.uk."""
    labels = host.split(".")
    return ".".join(labels[-3:] if _COUNTRY_ENDING.search(host) else labels[-2:])
