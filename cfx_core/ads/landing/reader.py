"""What a landing page's HTML holds. It is only parsed: nothing is rendered, run or fetched."""

import math
import re
from dataclasses import dataclass

from resiliparse.parse.html import ElementNode, HTMLTree
from w3lib.encoding import html_to_unicode

from cfx_core import guards
from cfx_core.ads.landing import content
from cfx_core.ads.landing.elements import page_elements, shortened
from cfx_core.ads.landing.markup import parse, root_of, select

_EMPTY_SHELL = 50  # characters of main text: room for "Loading" or "Skip to content"
_FITS_THE_SCREEN = re.compile(r"device-width|^(?!.*\bwidth\s*=).*initial-scale", re.I | re.DOTALL)
_WIDTH_QUERY = re.compile(r"@(?:media|container)[^{;@]{0,200}width", re.IGNORECASE)
_ICONS = 'link[rel*="apple-touch-icon" i], link[rel="manifest" i]'


@dataclass(frozen=True)
class LandingPage:
    """A page as its HTML gives it, without its cookie banner.

    Attributes:
        title: What the browser's tab shows.
        heading: The first `<h1>`.
        main_text: The page's own content.
        all_text: That with the menus and the footer.
        viewport: The content of the viewport tag, if there is one.
        is_built_by_scripts: The HTML is an empty shell, which says little about the page.
        counts: Feature -> its value, which is NaN where the HTML cannot tell.
        elements: Feature -> the names of the links, pictures or fields that it counts.
    """

    title: str
    heading: str
    main_text: str
    all_text: str
    viewport: str | None
    is_built_by_scripts: bool
    counts: dict[str, float]
    elements: dict[str, list[str]]


def decode_page(data: bytes, content_type: str | None = None) -> str:
    """Return the text of a page's bytes, decoded as a browser would.

    Args:
        data: The file, or the body of a response.
        content_type: The response's header of that name.
    """
    guards.LANDING_PAGE.check(len(data))
    return html_to_unicode(content_type, data)[1]


def read_page(html: str, address: str = "") -> LandingPage:
    """Return what a page holds.

    Args:
        html: The page's source.
        address: Where it came from, if known. It tells links within the site from the others.

    Raises:
        InputError: If this is not HTML, or is past a limit.
    """
    tree = parse(html)
    content.remove_cookie_banners(tree)
    all_text = content.plain_text(tree)
    if len(all_text) > guards.PAGE_TEXT.most:
        del tree  # only this thread may free it, and the error may travel to another
        guards.PAGE_TEXT.check(len(all_text))
    root = root_of(tree)
    elements = page_elements(root, address)
    viewports = [tag["content"] for tag in select(root, 'meta[name="viewport" i][content]')]
    viewport = viewports[-1] if viewports else None
    heading = root.query_selector("h1")
    heading_text = shortened(content.plain_text(HTMLTree.parse(heading.html))) if heading else ""
    of_the_head = {
        "NUM_SCRIPTS": len(elements["NUM_SCRIPTS"]),
        "VIEW_PORT": float(bool(_FITS_THE_SCREEN.search(viewport or ""))),
        "TOUCH_ICON": float(root.query_selector(_ICONS) is not None),
        "MEDIA_QUERIES": _adapts_to_width(root),
    }
    of_the_body: dict[str, float] = {name: len(names) for name, names in elements.items()}
    of_the_body["CLICK_TO_CALL"] = float(root.query_selector('a[href^="tel:" i]') is not None)

    main_text = content.main_text(tree)  # last, because it takes the tree apart
    is_built_by_scripts = bool(elements["NUM_SCRIPTS"]) and len(main_text) < _EMPTY_SHELL
    if is_built_by_scripts:
        of_the_body = dict.fromkeys(of_the_body, math.nan)
        of_the_head["MEDIA_QUERIES"] = of_the_head["MEDIA_QUERIES"] or math.nan
    return LandingPage(
        title=shortened(tree.title or ""),
        heading=heading_text,
        main_text=main_text,
        all_text=all_text,
        viewport=viewport,
        is_built_by_scripts=is_built_by_scripts,
        counts=of_the_body | of_the_head,
        elements=elements,
    )


def _adapts_to_width(root: ElementNode) -> float:
    """Unknown if the page's own styles have no width query, and it has others in separate files."""
    styles = [style.text or "" for style in select(root, "style")]
    by_width = root.query_selector('link[media*="width" i], style[media*="width" i]')
    if by_width is not None or any(map(_WIDTH_QUERY.search, styles)):
        return 1.0
    linked = root.query_selector('link[rel~="stylesheet" i], link[as="style" i]')
    return math.nan if linked is not None or any("@import" in each for each in styles) else 0.0
