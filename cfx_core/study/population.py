"""What a study can be drawn from: the ads, or a batch of records."""

from dataclasses import dataclass, replace

import pandas as pd

from cfx_core.ads import advice as ad_words
from cfx_core.ads.features import Ad
from cfx_core.ads.language import listed_words
from cfx_core.ads.model import AdModel
from cfx_core.study.content import Advice, BeforeAfterRow, Suggestion
from cfx_core.tabular import METHODS, Bundle, Change, Question, Result, Tweak, wording
from cfx_core.text import capital

EXAMPLE_ADS = "ads"


@dataclass(frozen=True, eq=False)
class Population:
    bundle: Bundle
    records: pd.DataFrame
    question: Question
    ads: pd.DataFrame | None = None  # the records' titles and bodies, if they are ads
    example: str | None = None  # a built-in model's name: a study need not keep that model
    own_row: int | None = None  # of the owner's own ad, which is rated whatever the draw

    @classmethod
    def of_ads(
        cls, model: AdModel, example: str | None = None, *, question: Question | None = None
    ) -> "Population":
        question = question or model.question()
        return cls(model.bundle, model.bundle.features, question, model.ads, example)

    def with_own_ad(self, ad: Ad, features: pd.Series) -> "Population":
        words = pd.DataFrame({"title": [ad.title], "body": [ad.body]})
        records = pd.concat([self.records, features.to_frame().T], ignore_index=True)
        ads = pd.concat([self.ads, words], ignore_index=True)
        return replace(self, records=records, ads=ads, own_row=len(records))

    @property
    def subject(self) -> str:
        return "record" if self.ads is None else "ad"

    @property
    def methods(self) -> list[str]:
        """Those that suit the model and the question's cost, with the question's own first."""
        question = self.question
        able = [m for m in self.bundle.explainer.methods if question.cost in METHODS[m].costs]
        return sorted(able, key=lambda method: method != question.method)

    def suggestion(self, row: int, result: Result) -> Suggestion:
        """The best answer for this row, which counts from 1, as raters will see it."""
        tweak = result.tweaks[0]
        title, body = f"Record {row}", ""
        if self.ads is not None:
            title, body = self.ads[["title", "body"]].iloc[row - 1].fillna("").map(str)
        shown = (lambda _, value: wording.show(value)) if self.ads is None else ad_words.shown
        table = wording.before_after(self.bundle.explainer.features, result, tweak)
        rows = tuple(
            BeforeAfterRow(str(label), shown(name, before), shown(name, after), changed)
            for name, label, before, after, changed in table.itertuples()
        )
        return Suggestion(title, body, advice_in(tweak, self.subject, title, body), rows)


def advice_in(tweak: Tweak, subject: str, title: str, body: str) -> tuple[Advice, ...]:
    return tuple(
        Advice(str(each.feature), str(each.label), *_words(each, subject, f"{title}\n{body}"))
        for each in tweak.chosen
    )


def _words(change: Change, subject: str, text: str) -> tuple[str, str]:
    if subject == "ad":
        return ad_words.advice(change), ad_words.how_to(change, listed_words(text))
    return capital(wording.advice(change)), ""
