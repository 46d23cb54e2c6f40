"""Tells a page's own content from what surrounds it: cookie banners, menus and footers."""

import re

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import ElementNode, HTMLTree

from cfx_core.ads.landing.markup import root_of, select

_CONTENT_MARK = "data-cfx-content"
_LONGEST_BANNER = 1000  # characters, for a banner that is most of its page
_LEAST_SHARE_KEPT = 0.7


def _named(*names: str) -> str:
    return ", ".join(f'[class*="{name}" i], [id*="{name}" i]' for name in names)


_MAYBE_BANNERS = 'dialog, [role$="dialog"], [aria-label*="cookie" i], ' + _named(
    "cookie", "consent", "gdpr", "onetrust", "didomi", "iubenda", "osano", "cmplz", "cc-window"
)
# A bakery has cookies too.
_ABOUT_CONSENT = re.compile(
    r"\b(?:us(?:es?|ing)(?: of)?|accept|allow|reject|verwende[nt]|nutz(?:en|t)|utili[sz]\w+)"
    r"(?: \w+){0,2} cookies|cookies?[ -](?:policy|settings|preferences|notice|consent)"
    r"|cookies?\b[^.]{0,200}\b(?:consent|privacy|browser|website|analytics)",
    re.IGNORECASE,
)
_SURROUNDINGS = (
    'nav, footer, header, [role="navigation"], [role="banner"], [role="contentinfo"], '
    'aside, dialog, [role="dialog"]'
)
_MAYBE_SURROUNDINGS = _named("footer", "menu", "modal", "navbar", "breadcrumb", "drawer")


def remove_cookie_banners(tree: HTMLTree) -> None:
    """Take out of `tree` whatever asks for consent to cookies. It is no part of the offer."""
    for element in _lesser_parts(root_of(tree), _MAYBE_BANNERS):
        if _ABOUT_CONSENT.search(" ".join((element.text or "")[:5000].split())):
            element.remove()


def plain_text(tree: HTMLTree, *, main_content: bool = False) -> str:
    """All the text of `tree` or, with `main_content`, what Resiliparse takes for its content."""
    return extract_plain_text(tree, main_content=main_content, alt_texts=False, list_bullets=False)


def main_text(tree: HTMLTree) -> str:
    """Return the text of the page's own content, and remove its surroundings from `tree`.

    Resiliparse's choice is the more precise, but it drops content that is in a form, or hidden
    until a script shows it. Where it keeps too little, all that is not surroundings is taken.
    """
    root, chosen = root_of(tree), plain_text(tree, main_content=True)
    for element in _lesser_parts(root, _MAYBE_SURROUNDINGS) + _parts(root, _SURROUNDINGS):
        if element.matches("nav") or not element.closest('main, article, [role="main"]'):
            element.remove()
    remaining = plain_text(tree)
    is_enough = len(chosen.split()) >= _LEAST_SHARE_KEPT * len(remaining.split())
    return chosen if is_enough else remaining


def _parts(root: ElementNode, css: str) -> list[ElementNode]:
    """The elements that match `css`, but for those around the page's `<main>` or top heading."""
    for landmark in select(root, 'body, main, [role="main"], h1'):
        element: ElementNode | None = landmark
        while element is not None and not element.hasattr(_CONTENT_MARK):
            element.setattr(_CONTENT_MARK, "")
            element = element.parent_element
    return [element for element in select(root, css) if not element.hasattr(_CONTENT_MARK)]


def _lesser_parts(root: ElementNode, css: str) -> list[ElementNode]:
    """A class's name is only a hint: what holds most of the text is content, whatever its name."""
    most = max(sum(map(_length, select(root, "body"))) / 2, _LONGEST_BANNER)
    return [element for element in _parts(root, css) if _length(element) <= most]


def _length(element: ElementNode) -> int:
    text = element.text or ""
    return len(text) - sum(map(text.count, " \n\t"))
