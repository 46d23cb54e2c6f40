"""What can be said of a landing page without outcomes: facts, and no score."""

import math
import re
from dataclasses import dataclass
from typing import Literal, get_args

from cfx_core.ads.landing import promise
from cfx_core.ads.landing.features import PAGE_FEATURES, is_unspaced, page_counts
from cfx_core.ads.landing.reader import LandingPage
from cfx_core.ads.landing.real_pages import TAIL, usual_ranges
from cfx_core.text import capital, joined

Verdict = Literal["problem", "unusual", "unknown", "fine"]

_MOST_NAMED = 8
_FEWEST_CHARACTERS = 100
_LONGEST_ERROR_PAGE = 1500  # characters of main text: a longer page may be about errors
_ONLY_AN_ERROR = re.compile(
    r"(?:^|[|–—-] )(?:404|404 error|error 404|(?:404\W+)?(?:page )?not found)(?:$| [|–—-])",
    re.IGNORECASE,
)
_ERROR_WORDS = re.compile(
    r"(?:^|[|–—:-] )(?:40[0134]|410|50[0234]|error|forbidden)(?:$|\s*[|–—:!]| -)"
    r"|\b(?:error|http|fehler|erreur)\W{1,3}[45]\d\d\b|\b[45]\d\d\W{1,3}(?:error|forbidden)"
    r"|\bnot found\b|\bpage\b.{0,40}(?:n[o'’]t (?:be found|exist|available)|unavailable)"
    r"|n[o'’]t (?:seem to )?find (?:that|this|the) page|no longer (?:available|exists)"
    r"|server error|bad gateway|service (?:temporarily )?unavailable|something went wrong"
    r"|(?:down for|under) maintenance|under construction|domain\b.{0,40}(?:for sale|expired)"
    r"|nicht gefunden|introuvable|non trouvée|no encontrada|non trovata|não encontrada",
    re.IGNORECASE,
)
_ROBOT_CHECK = re.compile(
    r"^just a moment|^attention required|access denied|robot check|are you (?:a )?(?:human|robot)"
    r"|verify (?:that )?you are (?:a )?human|pardon our interruption",
    re.IGNORECASE,
)
_FILLER = re.compile(r"lorem ipsum[^.\n]{0,40}", re.IGNORECASE)
_SAVE_AS_SEEN = "Open it in your browser, save it as “Web page, complete” and upload the HTML file."
# Few links, fields or scripts are no fault of a landing page.
_UNUSUAL_IF_FEW = ("LANDING_MAIN_TEXT_LENGTH", "NUM_HEADINGS", "NUM_IMAGES")
_UNUSUAL_IF_MANY = (
    *_UNUSUAL_IF_FEW,
    "LINKS_INTERNAL_COUNT",
    "LINKS_EXTERNAL_COUNT",
    "NUM_VIDEOS",
    "NUM_INPUT_TEXT",
    "NUM_BUTTONS",
    "NUM_SCRIPTS",
)
CONTENT, PHONES, PROMISE, COMPARED = "Content", "Phones", "The ad's promise", "Beside real pages"


@dataclass(frozen=True)
class Fact:
    """One finding. `evidence` names the elements or words concerned. All of it is plain text."""

    topic: str
    verdict: Verdict
    sentence: str
    evidence: tuple[str, ...] = ()

    @property
    def in_words(self) -> str:
        """The sentence with its evidence."""
        return " ".join([self.sentence, ", ".join(self.evidence)]).strip()


def page_facts(page: LandingPage, ad_text: str = "", status: int = 200) -> list[Fact]:
    """Return the facts about a page, gravest first.

    Args:
        page: From `read_page`.
        ad_text: The ad's title and text. Without them, its promise is not checked.
        status: The HTTP status that the page came with.
    """
    if fault := _error(page, status):
        return [fault]  # all else would describe the wrong page
    if fault := _lack_of_text(page):
        facts = [fault, _phones(page)]
    else:
        facts = [_content(page), _phones(page), *_promise(page, ad_text), *_beside_real_pages(page)]
    return sorted(facts, key=lambda fact: get_args(Verdict).index(fact.verdict))


def _error(page: LandingPage, status: int) -> Fact | None:
    is_short = len(page.main_text) <= _LONGEST_ERROR_PAGE
    first_line = page.main_text.partition("\n")[0][:200]
    openings = [page.title, page.heading or first_line]
    sign_of_error = _ERROR_WORDS if is_short else _ONLY_AN_ERROR
    said = _quoted([each for each in openings if sign_of_error.search(each)])
    if status >= 400:
        return Fact(CONTENT, "problem", f"The address leads to an error ({status}).", said)
    if said:
        return Fact(CONTENT, "problem", "This is an error page. It says:", said)
    if said := _quoted([each for each in openings if is_short and _ROBOT_CHECK.search(each)]):
        sentence = f"This is a check for robots, not the page. {_SAVE_AS_SEEN} It says:"
        return Fact(CONTENT, "unknown", sentence, said)
    return None


def _lack_of_text(page: LandingPage) -> Fact | None:
    if page.is_built_by_scripts:
        sentence = "The HTML has next to no text. Scripts may add it, and CFX runs none."
        return Fact(CONTENT, "unknown", f"{sentence} {_SAVE_AS_SEEN}")
    if not page.main_text.strip():
        return Fact(CONTENT, "problem", "The page has no text of its own.")
    if len(page.main_text) < _FEWEST_CHARACTERS:
        sentence = "The page has next to no text of its own. It says only:"
        return Fact(CONTENT, "problem", sentence, _quoted([" ".join(page.main_text.split())]))
    return None


def _content(page: LandingPage) -> Fact:
    if filler := _FILLER.search(page.main_text):
        return Fact(CONTENT, "problem", "The page's HTML has filler text:", _quoted([filler[0]]))
    sentence = "The page has text, and no sign of an error."
    if name := page.heading or page.title:
        return Fact(CONTENT, "fine", f"{sentence} It is headed:", _quoted([name]))
    return Fact(CONTENT, "fine", sentence)


def _phones(page: LandingPage) -> Fact:
    tag = (f'<meta name="viewport" content="{(page.viewport or "width=device-width")[:100]}">',)
    if page.viewport is None:
        sentence = "A phone will shrink this page to fit, unless the site sends phones another."
        return Fact(PHONES, "problem", f"{sentence} Its head lacks:", tag)
    if not page.counts["VIEW_PORT"]:
        sentence = (
            "The page does not take the width of a phone's screen. Put width=device-width in:"
        )
        return Fact(PHONES, "problem", sentence, tag)
    fits = "The page takes the width of a phone's screen"
    if page.counts["MEDIA_QUERIES"] == 1:
        return Fact(PHONES, "fine", f"{fits}, and has styles that depend on it.")
    if math.isnan(page.counts["MEDIA_QUERIES"]):
        return Fact(PHONES, "unknown", f"{fits}. Its styles are in files that CFX does not read.")
    return Fact(PHONES, "unknown", f"{fits}, but no style depends on it. Look at it on a phone.")


def _promise(page: LandingPage, ad_text: str) -> list[Fact]:
    found = promise.compare(ad_text, f"{page.title}\n{page.all_text}")
    facts = []
    if found.offers_missing:
        sentence = "The ad offers what the page's text does not mention:"
        facts.append(Fact(PROMISE, "problem", sentence, _quoted(found.offers_missing)))
    elif found.offers_kept:
        facts.append(
            Fact(PROMISE, "fine", "The page repeats the offer:", _quoted(found.offers_kept))
        )
    kept, missing = found.words_kept, found.words_missing
    if is_unspaced(ad_text):
        facts.append(Fact(PROMISE, "unknown", "CFX cannot tell this language's words apart."))
    elif missing:
        verdict: Verdict = "problem" if len(missing) > len(kept) else "fine"
        sentence = f"Of the ad's key words, the page has {len(kept)} of {len(kept + missing)}."
        facts.append(Fact(PROMISE, verdict, f"{sentence} It lacks:", _quoted(missing)))
    elif kept:
        facts.append(Fact(PROMISE, "fine", "The page has all the ad's key words:", _quoted(kept)))
    return [fact for fact in facts if fact.verdict == "problem"] or facts


def _beside_real_pages(page: LandingPage) -> list[Fact]:
    counts, facts, usual_ones = page_counts(page), [], []
    for name in _UNUSUAL_IF_MANY:
        count, usual, label = counts[name], usual_ranges()[name], PAGE_FEATURES[name].label
        is_few = name in _UNUSUAL_IF_FEW and count < usual.low
        if is_few or count > usual.high:
            sentence = (
                f"{capital(label)}: {count:,.0f}, {'fewer' if is_few else 'more'} than on "
                f"{1 - TAIL:.0%} of real pages. A typical one has {usual.median:,}."
            )
            named = _quoted(page.elements.get(name, []))
            lead_in = " On this page:" if named else ""
            facts.append(Fact(COMPARED, "unusual", sentence + lead_in, named))
        elif not math.isnan(count):
            usual_ones.append(f"{label} ({count:,.0f})")
    if usual_ones:
        facts.append(Fact(COMPARED, "fine", f"Within the usual range: {joined(usual_ones)}."))
    return facts


def _quoted(names: list[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(names))
    shown = [f"“{name}”" for name in distinct[:_MOST_NAMED]]
    if len(distinct) > _MOST_NAMED:
        shown.append("and more")
    return tuple(shown)
