"""A report's ads, ranked by what there is to gain, each with its plan."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.ads.exports.analysis import Analysis
from cfx_core.ads.exports.learning import headline_scores
from cfx_core.ads.exports.outcomes import OUTCOMES
from cfx_core.ads.wording import LEVERS, Plan, Wishes, WordingModel, first_plans, lift, signed
from cfx_core.ads.wording.model import Page
from cfx_core.ads.wording.plans import NO_WISHES
from cfx_core.documents import render
from cfx_core.export import to_excel
from cfx_core.jobs import Progress, no_progress
from cfx_core.text import counted

_BATCH = 250  # ads between two reports of progress
_ALWAYS = ("title", "score", "plan", "lift")
_SYNTHETIC = "These ads and their results are synthetic, and are no evidence about real ads."


@dataclass(frozen=True)
class Entry:
    """An ad in words, and the title, text and address that its plan is for."""

    title: str
    advice: str
    figures: str
    to_edit: tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Worklist:
    """What to rewrite first.

    Attributes:
        analysis: The report, and what was learnt from it.
        wishes: What every plan respects.
        ads: A row for each ad, the most promising first, indexed by its place in the report.
    """

    analysis: Analysis
    wishes: Wishes
    ads: pd.DataFrame

    @property
    def gain(self) -> str:
        """The column by which the ads are ranked, such as "extra clicks"."""
        return _gain_column(self.analysis.model)

    @property
    def table(self) -> pd.DataFrame:
        """`ads` for a file: rounded, and without the columns that are empty for this report."""
        ads = self.ads.round({"score": 4, "lift": 4, self.gain: 1})
        is_filled = (self.ads.notna() & self.ads.ne("")).any()
        ads = ads.convert_dtypes()  # whole counts without ".0"
        return ads[[name for name in ads if is_filled[name] or name in _ALWAYS]]

    def entries(self, start: int = 0, stop: int | None = None) -> list[Entry]:
        """The ads from the place `start` to `stop`, as the screen and the brief show them."""
        return [_entry(ad, self.gain) for ad in self.ads.iloc[start:stop].to_dict("records")]

    @property
    def to_edit(self) -> pd.DataFrame:
        """Each ad's `title` that its plan is for, `text`, `address`, `page` and its `elements`."""
        ads, pages = self.ads, [self.analysis.pages[at] for at in self.ads.index]
        edits = ads[["title", "text", "address"]].assign(
            title=ads["headline to edit"].where(ads["headline to edit"] != "", ads["title"]),
            page=pages,
            elements=[page and page.elements for page in pages],
        )
        edits.attrs["is_synthetic"] = self.analysis.report.is_synthetic
        return edits.reset_index(drop=True)

    @property
    def summary(self) -> str:
        """The answer in a sentence or two."""
        ads, unit = self.ads, self.gain.removeprefix("extra ")
        planned = f"{ads['lift'].count():,} of {counted(len(ads), 'ad')} got a plan."
        if not (total := ads[self.gain].sum()):
            return planned
        return (
            f"{planned} At the report's volume, the model expects about {_amount(total)} more "
            f"{unit} from them."
        )

    @property
    def notes(self) -> list[str]:
        """How to read the list, and the limits of its model."""
        model = self.analysis.model
        declined = int(self.ads["score"].isna().sum())
        notes = [_SYNTHETIC] if self.analysis.report.is_synthetic else []
        if declined:
            notes.append(f"{counted(declined, 'ad')} got no score. The list says why.")
        if self.ads["all headlines"].any():
            notes.append(
                "An ad with several headlines has the mean of their scores. Its plan is for the "
                "weakest, and counts for that headline's share."
            )
        return [
            *notes,
            *self.wishes.in_words(model),
            f"The score compares an ad's expected {model.outcome} with a typical headline's. The "
            "lift is what its plan should add. Test a plan before you rely on it.",
            model.origin,
        ]

    @property
    def in_words(self) -> list[str]:
        """The summary, the verdict and the notes."""
        verdict = self.analysis.verdict
        return [
            self.summary,
            f"{verdict.finding} {verdict.reason}",
            *self.analysis.notes,
            *self.notes,
        ]

    def to_excel(self) -> bytes:
        """A workbook with the list on one sheet, and all that is said about it on another."""
        return to_excel({"Worklist": self.table, "About": pd.DataFrame({"About": self.in_words})})

    def to_brief(self) -> bytes:
        """A brief for the client, as one self-contained HTML page in UTF-8."""
        return render(Path(__file__).with_name("brief.html"), worklist=self).encode()


def make_worklist(
    analysis: Analysis, wishes: Wishes = NO_WISHES, progress: Progress = no_progress
) -> Worklist:
    """Score and plan every ad of a report.

    Args:
        analysis: From `analyse`.
        wishes: What every plan must respect.
        progress: Called with the share done and a description.

    Returns:
        The ads in the order of their gain, or of their lift where the volume is unknown.
    """
    model, ads, wishes = analysis.model, analysis.report.ads, analysis.within_limit(wishes)
    progress(0.0, "Scoring the headlines")
    scores = headline_scores(model, ads)
    scored = [[each for each in own if each in scores] for own in ads["headlines"]]
    weakest = [min(own, key=scores.__getitem__, default="") for own in scored]
    plans = _plans(model, weakest, analysis.pages, wishes, progress)
    rows = pd.DataFrame(
        _row(model, *each, scores) for each in zip(ads["headlines"], weakest, plans, strict=True)
    )
    rows["score"] += _page_scores(model, analysis.pages)
    gain = _gain_column(model)
    rows.insert(4, gain, rows["lift"] * OUTCOMES[model.outcome].amounts(ads))
    never_shown = ads["impressions"].eq(0) & rows["note"].eq("")
    rows.loc[never_shown, "note"] = "It was never shown."
    rows = rows.join(ads.drop(columns="headlines"))
    ranked = rows.sort_values([gain, "lift", "score"], ascending=[False, False, True])
    return Worklist(analysis, wishes, ranked)


def _plans(
    model: WordingModel,
    titles: Sequence[str],
    pages: Sequence[Page | None],
    wishes: Wishes,
    progress: Progress,
) -> list[Plan | None]:
    """Ads with the same levels share a search, so they are put in the same batch."""
    order = sorted(range(len(titles)), key=lambda at: [*model.levels(titles[at]).values()])
    plans: dict[int, Plan | None] = {}
    for start in range(0, len(order), _BATCH):
        progress(start / len(order), f"Planning ad {start + 1:,} of {len(order):,}")
        batch = order[start : start + _BATCH]
        found = first_plans(
            model, [titles[at] for at in batch], wishes, [pages[at] for at in batch]
        )
        plans |= zip(batch, found, strict=True)
    return [plans[at] for at in range(len(titles))]


def _row(
    model: WordingModel,
    headlines: Sequence[str],
    weakest: str,
    plan: Plan | None,
    scores: Mapping[str, float],
) -> dict[str, str | float]:
    title, has_several = next(iter(headlines), ""), len(headlines) > 1
    own = [scores[each] for each in headlines if each in scores]
    words = plan.in_words if plan else ""
    if plan and has_several and any(step.lever in LEVERS for step in plan.steps):
        words = f"For “{weakest}”: {words}"
    why_none = "No change within the limits would add much." if own else model.why_declined(title)
    return {
        "title": title,
        "score": sum(own) / len(own) if own else math.nan,
        "plan": words,
        "lift": _ads_lift(model, plan, len(headlines)) if plan else math.nan,
        "how": " ".join(step.how for step in plan.steps if step.how) if plan else "",
        "note": "" if plan else why_none,
        "headline to edit": weakest if has_several else "",
        "all headlines": " | ".join(headlines) if has_several else "",
    }


def _entry(ad: Mapping[Any, Any], gain: str) -> Entry:
    figures = []
    if ad[gain] > 0:
        figures.append(f"About {_amount(ad[gain])} {gain}")
    if ad["plan"]:
        figures.append(f"Lift {signed(ad['lift'])}")
    if not math.isnan(ad["score"]):
        figures.append(f"Score {signed(lift(ad['score']))}")
    figures.append(ad["group"] or ad["campaign"])
    return Entry(
        title=ad["all headlines"] or ad["title"],
        advice=" ".join(filter(None, [ad["plan"] and f"{ad['plan']}.", ad["how"], ad["note"]])),
        figures=" · ".join(filter(None, figures)),
        to_edit=(ad["headline to edit"] or ad["title"], ad["text"], ad["address"]),
    )


def _ads_lift(model: WordingModel, plan: Plan, headlines: int) -> float:
    """A change to the page counts in full, and one to a headline by its share of the ad's."""
    of_page = sum(
        model.effect(step.lever, step.after) - model.effect(step.lever, step.before)
        for step in plan.steps
        if step.lever not in LEVERS
    )
    return lift(of_page + (math.log1p(plan.lift) - of_page) / headlines)


def _page_scores(model: WordingModel, pages: Sequence[Page | None]) -> np.ndarray:
    """What each page adds against the report's average page, which an unknown one counts as."""
    names = [name for name in model.levers if name not in LEVERS]
    if not names:
        return np.zeros(len(pages))
    levels = [model.levels("", page) for page in pages]
    effects = pd.DataFrame(
        [[model.effect(n, own[n]) if n in own else math.nan for n in names] for own in levels]
    )
    return (effects - effects.mean()).sum(axis=1).to_numpy()


def _gain_column(model: WordingModel) -> str:
    return f"extra {OUTCOMES[model.outcome].unit}"


def _amount(value: float) -> str:
    """To two significant digits, as no more are known."""
    return f"{round(float(f'{value:.2g}'), 1):,.10g}"
