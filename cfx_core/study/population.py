"""The ads or records that a study is drawn from, and how their suggestions are worded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from cfx_core.ads import advice as ad_words
from cfx_core.ads.features import Ad, read_ad
from cfx_core.ads.landing.reader import read_page
from cfx_core.ads.language import listed_words
from cfx_core.ads.model import AdModel
from cfx_core.ads.synthetic import synthetic_ad
from cfx_core.study.content import Advice, BeforeAfterRow, Suggestion
from cfx_core.tabular import METHODS, Bundle, Change, Question, Result, Tweak, wording
from cfx_core.text import capital

EXAMPLE_ADS = "ads"
_MOST_LINES = 20  # of a page's text, for raters


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that a study samples, with the model and the question to ask about them."""

    bundle: Bundle
    records: pd.DataFrame
    question: Question
    ads: pd.DataFrame | None = None  # the records' titles and bodies, if they are ads
    example: str | None = None  # a built-in model's name; such a model is not stored
    own_row: int | None = None  # the row of the owner's own ad, which is always included
    own_ad: Ad | None = None

    @classmethod
    def of_ads(
        cls, model: AdModel, example: str | None = None, *, question: Question | None = None
    ) -> "Population":
        """The training ads of an ad model.

        Args:
            model: The model.
            example: Its name, if it is built in.
            question: What to ask. By default, the model's usual question.

        Returns:
            A population with a row for each ad.
        """
        question = question or model.question()
        return cls(model.bundle, model.bundle.features, question, model.ads, example)

    def with_own_ad(self, ad: Ad, features: pd.Series) -> "Population":
        """A copy with the owner's `ad` and its `features` added as a row that is always rated."""
        words = pd.DataFrame({"title": [ad.title], "body": [ad.body]})
        records = pd.concat([self.records, features.to_frame().T], ignore_index=True)
        ads = pd.concat([self.ads, words], ignore_index=True)
        return replace(self, records=records, ads=ads, own_row=len(records), own_ad=ad)

    @property
    def subject(self) -> str:
        return "record" if self.ads is None else "ad"

    @property
    def methods(self) -> list[str]:
        """The methods that suit the model and the question's cost, the question's own first."""
        question = self.question
        able = [m for m in self.bundle.explainer.methods if question.cost in METHODS[m].costs]
        return sorted(able, key=lambda method: method != question.method)

    def suggestion(self, row: int, result: Result) -> Suggestion:
        """Word an answer for raters.

        Args:
            row: The record's row, from 1.
            result: A result for it that has a tweak.

        Returns:
            Its best tweak, as advice and a before/after table.
        """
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
        ad = self._with_page(row)
        found = read_ad(ad).found if ad else listed_words(f"{title}\n{body}")
        page = tuple(filter(None, read_page(ad.html).main_text.splitlines())) if ad else ()
        advice = advice_in(tweak, self.subject, found)
        return Suggestion(title, body, advice, rows, page=page[:_MOST_LINES])

    def _with_page(self, row: int) -> Ad | None:
        """The ad in this row, if its page is at hand. A saved model holds none."""
        if row == self.own_row:
            return self.own_ad
        return synthetic_ad(row - 1) if self.example == EXAMPLE_ADS else None


def advice_in(tweak: Tweak, subject: str, found: Mapping[str, list[str]]) -> tuple[Advice, ...]:
    """Word the changes of a tweak.

    Args:
        tweak: The tweak.
        subject: "ad" or "record".
        found: For an ad, feature -> the words or elements that it counted.

    Returns:
        Advice for each chosen change, leaving out totals and ratios that only follow.
    """
    return tuple(
        Advice(str(each.feature), str(each.label), *_words(each, subject, found))
        for each in tweak.chosen
    )


def _words(change: Change, subject: str, found: Mapping[str, list[str]]) -> tuple[str, str]:
    if subject == "ad":
        return ad_words.advice(change), ad_words.how_to(change, found)
    return capital(wording.advice(change)), ""
