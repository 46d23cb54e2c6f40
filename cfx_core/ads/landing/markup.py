"""From HTML to a tree, within limits that keep the parser's time and memory in proportion."""

import re

from resiliparse.parse.html import ElementNode, HTMLTree

from cfx_core import guards
from cfx_core.errors import InputError

DEEPEST = 400
HOW_TO_SAVE = "In your browser, save the page as “HTML only”, or copy its “View source”."

_DOCUMENT = re.compile(r"\A(%PDF|PK\x03|bplist|\{\\rtf)|(?m:^Content-Type: multipart/)")
_ATTRIBUTE = r"""[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_ATTRIBUTES = re.compile(_ATTRIBUTE, re.ASCII)
_COMMENT_OR_TAG = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))|<(?:[!?]|/(?![a-z]))[^>]*+>?"
    r"|<(?P<name>/?[a-z][^\s/>]*+)"
    rf"(?P<attributes>(?:[\s/]*+{_ATTRIBUTE}){{,{guards.TAG_ATTRIBUTES.most + 1}}}+[\s/]*+)>?",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_END_OF_RAW_TEXT = {
    name: re.compile(rf"</{name}[\s/>]|\Z", re.IGNORECASE)
    for name in ("script", "noscript", "style")
}
# The parser reopens each of these that is left open in every later paragraph.
_FORMATTING = re.compile(r"(?<![^/])(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\Z")


def parse(html: str) -> HTMLTree:
    """Return the tree of `html`, with its comments, scripts and `<noscript>` emptied.

    Raises:
        InputError: If this is not HTML, or is past a limit.
    """
    guards.LANDING_PAGE.check(len(html))
    if _DOCUMENT.search(html[:2000]):
        raise InputError(f"This is a document or a web archive, not HTML. {HOW_TO_SAVE}")
    if html.strip() and not re.search("<[a-zA-Z!]", html):
        raise InputError(
            "This has no HTML tags, and CFX opens no web address unless asked to fetch it. "
            f"{HOW_TO_SAVE}"
        )
    tree = HTMLTree.parse(_simplified(html))
    # Finding the main text takes time in proportion to the square of the depth.
    if root_of(tree).query_selector(" > ".join("*" * (DEEPEST + 1))) is not None:
        del tree  # only this thread may free it, and the error may travel to another
        raise InputError(f"The page's tags are nested more than {DEEPEST} deep.")
    return tree


def root_of(tree: HTMLTree) -> ElementNode:
    """The `<html>` element of `tree`."""
    assert tree.head and tree.head.parent_element  # the parser always makes both
    return tree.head.parent_element


def select(root: ElementNode, css: str) -> list[ElementNode]:
    """The elements under `root` that match the selector `css`."""
    # The library's own list is live: iterating over it runs the query again for each element.
    return root.query_selector_all(css).values()


def _simplified(html: str) -> str:
    """Counts tags and attributes in one pass, and leaves the parser none that were not counted."""
    pieces, position, tags, attributes = [], 0, 0, 0
    while found := _COMMENT_OR_TAG.search(html, position):
        pieces.append(html[position : found.start()])
        position, tags = found.end(), tags + 1
        name = (found["name"] or "").lower()
        of_this_tag = len(_ATTRIBUTES.findall(found["attributes"] or ""))
        attributes += of_this_tag
        guards.PAGE_TAGS.check(tags)
        guards.TAG_ATTRIBUTES.check(of_this_tag)  # the parser compares each with every other
        guards.PAGE_ATTRIBUTES.check(attributes)
        if not name:
            pieces.append(
                "<!---->" if found[0].startswith("<!--") else f"<{_escaped(found[0][1:])}"
            )
            continue
        pieces.append(f"<{_escaped(_FORMATTING.sub('span', name) + found['attributes'])}>")
        if name in ("/a", "/button") and html.startswith(("<a", "<button"), position):
            pieces.append(" ")  # the words of a minified menu would run together
        # Browsers run scripts, so they skip <noscript>. The parser would move it out of the head.
        if name in _END_OF_RAW_TEXT and not found["attributes"].endswith("/"):
            end = _END_OF_RAW_TEXT[name].search(html, position)
            assert end  # the end of the page matches
            if name == "style":
                pieces.append(_escaped(html[position : end.start()]))
            position = end.start()
    return "".join([*pieces, html[position:]])


def _escaped(text: str) -> str:
    """With a look-alike for "<", since an entity would make the text four times as long."""
    return text.replace("<", "‹")
