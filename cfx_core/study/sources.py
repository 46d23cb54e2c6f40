"""What a study can be drawn from: the ads, or a batch of records."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from cfx_core.study.content import Advice, Row, Suggestion
from cfx_core.tabular import wording
from cfx_core.tabular.bundle import Bundle
from cfx_core.tabular.results import Change, Result, Tweak
from cfx_core.tabular.task import Question

if TYPE_CHECKING:
    from cfx_core.ads.model import AdModel

EXAMPLE_ADS = "ads"


@dataclass(frozen=True, eq=False)
class Source:
    bundle: Bundle
    records: pd.DataFrame
    question: Question
    ads: pd.DataFrame | None = None  # the records' titles and bodies, if they are ads
    example: str | None = None  # a built-in model's name: a study need not keep that model

    @classmethod
    def of_ads(cls, model: "AdModel", example: str | None = None) -> "Source":
        return cls(model.bundle, model.bundle.features, model.question(), model.ads, example)

    @property
    def subject(self) -> str:
        return "record" if self.ads is None else "ad"

    def suggestion(self, row: int, result: Result) -> Suggestion:
        """The best answer for this row, which counts from 1, as raters will see it."""
        tweak = result.tweaks[0]
        title, body = f"Record {row}", ""
        if self.ads is not None:
            title, body = self.ads[["title", "body"]].iloc[row - 1].fillna("").map(str)
        _, shown = _words_for(self.subject)
        table = wording.before_after(self.bundle.explainer.features, result, tweak)
        rows = tuple(
            Row(str(label), shown(name, before), shown(name, after), changed)
            for name, label, before, after, changed in table.itertuples()
        )
        return Suggestion(title, body, advice_in(tweak, self.subject), rows)


def advice_in(tweak: Tweak, subject: str) -> tuple[Advice, ...]:
    advise, _ = _words_for(subject)
    return tuple(Advice(str(each.feature), str(each.label), advise(each)) for each in tweak.chosen)


def _words_for(subject: str) -> tuple[Callable[[Change], str], Callable[[Any, Any], str]]:
    """How a change, and a feature's value, are put into words."""
    if subject == "ad":
        from cfx_core.ads.advice import advice, shown

        return advice, shown
    return lambda change: wording.capital(wording.advice(change)), lambda _, v: wording.show(v)
