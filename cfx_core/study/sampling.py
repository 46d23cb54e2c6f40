"""Draws a study: low-scoring rows at random, and each method's suggestion for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from cfx_core.ads.model import AdModel
from cfx_core.ads.plans import next_plan
from cfx_core.errors import InputError
from cfx_core.jobs import Progress, no_progress
from cfx_core.study import stored_model as keeping
from cfx_core.study.content import About, Draft, Item, Suggestion
from cfx_core.study.population import Source
from cfx_core.tabular import Result, explain_batch, wording

USUAL_SIZE, LARGEST_SIZE = 100, 1000
_TRIES_FOR_EACH, _ROWS_AT_ONCE = 3, 256


def draw_study(
    source: Source,
    methods: Sequence[str],
    size: int = USUAL_SIZE,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Draft:
    """Suggestions for `size` rows, or for as many as have one, in a random order.

    A row that no method can answer is replaced by another. Methods that make the same suggestion
    share one item. The owner's own ad comes on top of `size`.
    """
    methods = list(dict.fromkeys(methods))
    if not methods:
        raise InputError("Choose at least one method.")
    if not 1 <= size <= LARGEST_SIZE:
        raise InputError(f"A study takes 1 to {LARGEST_SIZE:,} {source.subject}s, not {size:,}.")
    explainer, question = source.bundle.explainer, source.question
    for method in methods:
        explainer.prepare(method, question.target, seed=question.seed, progress=progress)
    own = [] if source.own_row is None else _own_items(source, source.own_row, methods)
    random = np.random.default_rng(seed)
    waiting = islice(_low_scoring(source, random), max(_TRIES_FOR_EACH * size, 30))
    answers: dict[int, dict[str, Result]] = {}
    asked = 0
    while rows := list(islice(waiting, size - len(answers))):
        asked += len(rows)
        answers |= _ask(source, rows, methods, len(answers), size, progress)
    if not answers:
        raise InputError(_why_none(source, asked))

    items = [item for row, results in answers.items() for item in _items(source, row, results)]
    items, asked = items + own, asked + bool(own)
    progress(1.0, "Keeping the model with the study")
    records = {item.row: keeping.plain_record(source, item.row) for item in items}
    goal = wording.outcome_words(
        question.target, source.bundle.outcome if source.ads is None else None
    )
    about = About(
        source.subject, goal, source.bundle.is_synthetic, methods, asked, keeping.setup(source)
    )
    shuffled = [items[at] for at in random.permutation(len(items))]
    return Draft(about, shuffled, records, keeping.model_file(source))


def _low_scoring(source: Source, random: np.random.Generator) -> Iterator[int]:
    """Rows, from 1, that lack the wanted outcome. Those that the model cannot read are left out."""
    explainer, question = source.bundle.explainer, source.question
    # An ad that is predicted good is not low-scoring, even if advice would aim higher.
    least = question.min_probability if source.ads is None else None
    order = random.permutation(len(source.records))
    for start in range(0, len(order), _ROWS_AT_ONCE):
        chunk = order[start : start + _ROWS_AT_ONCE]
        lacking = chunk[explainer.rows_lacking(source.records.iloc[chunk], question.target, least)]
        yield from (row for row in (lacking + 1).tolist() if row != source.own_row)


def _ask(
    source: Source, rows: list[int], methods: list[str], done: int, size: int, progress: Progress
) -> dict[int, dict[str, Result]]:
    """Row -> method -> its result, where there is a suggestion."""
    records = source.records.iloc[[row - 1 for row in rows]]
    answers: dict[int, dict[str, Result]] = defaultdict(dict)
    for turn, method in enumerate(methods):

        def report(share: float, _: str, turn: int = turn) -> None:
            count = done + len(rows) * (turn + share) / len(methods)
            progress(count / size, f"Finding suggestions: {count:,.0f} of {size:,}")

        report(0.0, "")
        settings = vars(source.question) | {"method": method, "alternatives": 1}
        batch = explain_batch(
            source.bundle.explainer, records, n_jobs=1, progress=report, **settings
        )
        for row, result in zip(rows, batch.results, strict=True):
            # A learnt method gets no credit for what the search found in its place.
            if isinstance(result, Result) and result.tweaks and not result.fell_back:
                answers[row][method] = result
    return answers


def _items(source: Source, row: int, results: dict[str, Result]) -> list[Item]:
    makers: dict[Suggestion, list[str]] = defaultdict(list)
    for method, result in results.items():
        makers[source.suggestion(row, result)].append(method)
    return [Item(suggestion, row, tuple(methods)) for suggestion, methods in makers.items()]


def _own_items(source: Source, row: int, methods: list[str]) -> list[Item]:
    """Where no method has a suggestion, the plan of "Improve an ad" counts for none of them."""
    if results := _ask(source, [row], methods, 0, 1, no_progress).get(row):
        return _items(source, row, results)
    features = source.records.iloc[row - 1]
    plan = next_plan(AdModel(source.bundle), features, source.question)
    if plan is None:
        raise InputError("No plan was found for your own ad. Leave it out, or unlock something.")
    result = replace(source.bundle.explainer.ask(features, source.question), tweaks=[plan.tweak])
    return [Item(source.suggestion(row, result), row, ())]


def _why_none(source: Source, asked: int) -> str:
    if asked:
        return (
            f"No suggestion was found for any of {asked:,} low-scoring {source.subject}s. "
            "Choose another method, or loosen the rules."
        )
    return f"There is nothing to rate: no readable {source.subject} lacks the wanted outcome."
