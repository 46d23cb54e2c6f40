"""Adjusts the model of wording to a team's results, as far as they support it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer

from cfx_core.ads.exports import verdicts
from cfx_core.ads.exports.outcomes import CLICKS, Outcome
from cfx_core.ads.exports.page_levers import levels_in_evidence, page_levers
from cfx_core.ads.exports.regression import Comparisons, LeverTerms, fit_adjustment
from cfx_core.ads.exports.report import distinct_headlines
from cfx_core.ads.exports.verdicts import Verdict
from cfx_core.ads.wording import Lever, WordingModel, shipped_model
from cfx_core.ads.wording.model import Page, lever_term
from cfx_core.jobs import Progress, no_progress

FEWEST_GROUPS = 10
_HEADLINES_TO_TELL_LANGUAGE = 500
_SETS = 60  # to hold out, into which ads are split if they have too few groups


@dataclass(frozen=True, eq=False)
class Learnt:
    """The `verdict` on a team's results, and their `model` if they improved on the shipped one."""

    verdict: Verdict
    model: WordingModel | None = None


def learn(
    ads: pd.DataFrame,
    outcome: Outcome | None,
    pages: Sequence[Page | None] | None = None,
    progress: Progress = no_progress,
) -> Learnt:
    """Learn from a report's results.

    Args:
        ads: The ads of a `Report`.
        outcome: What to judge them by, or None if the report has no results.
        pages: Each ad's landing page, where it is known.
        progress: Called with the share done and a description.

    Returns:
        The verdict, and a model only if held-out groups showed it to be better.
    """
    if outcome is None:
        return Learnt(verdicts.no_results())
    has_result = outcome.volumes(ads) > 0
    shown = ads.assign(measured=pages)[has_result]
    start = _starting_model(shown)
    scores = headline_scores(start, shown)
    scored = shown["headlines"].map(lambda own: tuple(each for each in own if each in scores))
    compared = _in_groups(shown.assign(headlines=scored)[scored.map(len) > 0], outcome)
    basis = verdicts.Basis(
        outcome,
        is_english=start.english_only,
        never_shown=len(ads) - len(shown),
        not_compared=len(shown) - len(compared),
        ads=len(compared),
        groups=compared["team's group"].nunique(),
        held_out=compared["set"].nunique(),
    )
    if basis.held_out < FEWEST_GROUPS:
        return Learnt(verdicts.too_few(basis))

    groups = compared["set"].to_numpy()
    shipped = np.array([np.mean([scores[h] for h in own]) for own in compared["headlines"]])
    comparisons = Comparisons(*outcome.evidence(compared, groups), groups, shipped)
    design = _Design(start, compared)
    adjustment = fit_adjustment(comparisons, design.lever_terms, design.words, progress)
    if adjustment is None:
        return Learnt(verdicts.not_improved(basis, comparisons))

    # The shipped model is about clicks, so for another outcome it has to earn its place.
    trust = comparisons.trust(adjustment.held_out, prior=float(outcome is CLICKS))
    before = comparisons.pairs_right(shipped)
    after = comparisons.pairs_right(trust * shipped + adjustment.held_out)
    if after <= before:
        return Learnt(verdicts.not_improved(basis, comparisons))
    weights = {term: w for term, w in zip(design.word_names, adjustment.words, strict=True) if w}
    for name, coefficients in adjustment.levers.items():
        weights |= zip(design.term_names[name], coefficients, strict=True)
    model = start.adjusted(
        weights,
        trust=trust,
        levers={name: design.levers[name] for name in adjustment.levers},
        origin=verdicts.origin(basis, trust),
        outcome=outcome.name,
        english_only=start.english_only,
    )
    findings = [design.levers[name].label for name in adjustment.levers]
    if adjustment.words.any():
        findings.append("the choice of words")
    return Learnt(verdicts.improved(basis, before, after, findings), model)


def headline_scores(model: WordingModel, ads: pd.DataFrame) -> dict[str, float]:
    """The `model`'s score for each distinct headline of `ads`, but for those that it declines."""
    headlines = distinct_headlines(ads)
    return pd.Series(model.score(headlines), headlines).dropna().to_dict()


def _starting_model(ads: pd.DataFrame) -> WordingModel:
    """The shipped model, or one that knows nothing if the shipped one declines most headlines."""
    shipped = shipped_model()
    blank = shipped.adjusted({}, trust=0.0, english_only=False)
    headlines = distinct_headlines(ads)
    sample = headlines[:: len(headlines) // _HEADLINES_TO_TELL_LANGUAGE + 1]
    as_english, as_any = (np.isfinite(model.score(sample)).sum() for model in (shipped, blank))
    return shipped if as_english >= as_any / 2 else blank


def _in_groups(ads: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """The ads that have others to be compared with, each with the `set` that it is held out in."""

    def comparable(ads: pd.DataFrame, by: str) -> pd.DataFrame:
        results = ads[outcome.name].fillna(0).groupby(ads[by])
        return ads[(results.transform("size") > 1) & (results.transform("sum") > 0)]

    # Sorted first, so that the order of the report's rows changes nothing.
    ads = ads.sort_values(["campaign", "group", "headlines", "text", "page", outcome.name])
    ads = ads.assign(**{"team's group": ads.groupby(["campaign", "group"]).ngroup()})
    ads = comparable(ads, "team's group").sample(frac=1, random_state=0)
    sets = ads["team's group"]
    if sets.nunique() < verdicts.ENOUGH_GROUPS:
        members = ads.groupby(sets)
        parts = (members["text"].transform("size") // max(len(ads) // _SETS, 3)).clip(lower=1)
        sets = sets * len(ads) + members.cumcount() % parts
    ads = comparable(ads.assign(set=sets), "set")
    return ads.assign(set=pd.factorize(ads["set"])[0])


class _Design:
    """The regression's columns. An ad with several headlines has the mean of theirs."""

    def __init__(self, model: WordingModel, ads: pd.DataFrame) -> None:
        self.levers: dict[str, Lever] = {}
        self.lever_terms: dict[str, LeverTerms] = {}
        self.term_names: dict[str, list[str]] = {}

        counts = ads["headlines"].map(len).to_numpy()
        codes, headlines = pd.factorize(ads["headlines"].explode())
        owners = np.repeat(np.arange(len(ads)), counts)
        mean = sparse.csr_array((1 / counts[owners], (owners, codes)))
        rows = [model.terms(headline) for headline in headlines]
        titles = pd.factorize(ads["headlines"])[0]
        for name, lever in model.levers.items():
            terms = [lever_term(name, level) for level in lever.levels[1:]]
            reached = np.array([[row.get(term, 0.0) for term in terms] for row in rows])
            self._add(name, lever, terms, LeverTerms(mean @ reached, titles))
        self._add_pages(ads["measured"].tolist())

        uses = Counter(term for row in rows for term in row)
        of_levers = {term for terms in self.term_names.values() for term in terms}
        shared = [term for term, count in uses.items() if count > 1 and term not in of_levers]
        vectorizer = DictVectorizer().fit([dict.fromkeys(["", *shared], 1)])  # "": never empty
        self.word_names: list[str] = vectorizer.feature_names_
        self.words = sparse.csr_array(mean @ vectorizer.transform(rows))

    def _add_pages(self, pages: Sequence[Page | None]) -> None:
        distinct = list({id(page): page for page in pages if page}.values())
        sources = pd.factorize(np.array([id(page) for page in pages]))[0]
        for name, lever in page_levers(distinct).items():
            if levels := levels_in_evidence(name, lever, distinct):
                terms = [lever_term(name, level) for level in levels]
                columns = _reached(name, lever, levels, pages)
                self._add(name, lever, terms, LeverTerms(columns, sources))

    def _add(self, name: str, lever: Lever, terms: list[str], columns: LeverTerms) -> None:
        self.levers[name], self.term_names[name], self.lever_terms[name] = lever, terms, columns


def _reached(
    name: str, lever: Lever, levels: list[float], pages: Sequence[Mapping[str, float] | None]
) -> np.ndarray:
    """Whether each page has reached each of `levels`. An unknown page counts as average."""
    values = pd.Series([page[name] if page else math.nan for page in pages])
    nearest = values.map(
        {each: lever.levels[lever.level_of(each)] for each in set(values.dropna())}
    )
    reached = nearest.to_numpy()[:, None] >= np.array(levels)
    is_known = values.notna().to_numpy()
    return np.where(is_known[:, None], reached, reached[is_known].mean(axis=0))
