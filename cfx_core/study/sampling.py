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
from cfx_core.study import stored_model
from cfx_core.study.content import About, Draft, Item, Suggestion
from cfx_core.study.population import Population
from cfx_core.tabular import Result, explain_batch, wording
from cfx_core.text import counted

USUAL_SIZE, LARGEST_SIZE = 100, 1000
_TRIES_FOR_EACH, _FEWEST_TRIES = 3, 30  # rows to ask about, for each that is wanted and in all
_ROWS_AT_ONCE = 256


def draw_study(
    population: Population,
    methods: Sequence[str],
    size: int = USUAL_SIZE,
    *,
    progress: Progress = no_progress,
) -> Draft:
    """Sample low-scoring rows, and find each method's suggestion for them.

    A row that no method can answer is replaced by another. Methods that make the same suggestion
    share one item.

    Args:
        population: The rows, the model and the question.
        methods: The names of the methods to compare.
        size: How many rows to sample. The owner's own ad is extra.
        progress: Called with the share done and a description.

    Returns:
        A study to store, shuffled. It is smaller than `size` if too few rows have a suggestion.
    """
    methods = list(dict.fromkeys(methods))
    if not methods:
        raise InputError("Choose at least one method.")
    if not 1 <= size <= LARGEST_SIZE:
        raise InputError(
            f"A study takes 1 to {LARGEST_SIZE:,} {population.subject}s, not {size:,}."
        )
    explainer, question = population.bundle.explainer, population.question
    for method in methods:
        explainer.prepare(method, question.target, seed=question.seed, progress=progress)
    own = [] if population.own_row is None else _own_items(population, population.own_row, methods)
    random = np.random.default_rng(0)
    waiting = islice(_low_scoring(population, random), max(_TRIES_FOR_EACH * size, _FEWEST_TRIES))
    answers: dict[int, dict[str, Result]] = {}
    asked = 0
    while rows := list(islice(waiting, size - len(answers))):
        asked += len(rows)
        answers |= _ask(population, rows, methods, len(answers), size, progress)
    if not answers:
        raise InputError(_why_none(population, asked))

    items = [item for row, results in answers.items() for item in _items(population, row, results)]
    items, asked = items + own, asked + bool(own)
    progress(1.0, "Keeping the model with the study")
    records = {item.row: stored_model.plain_record(population, item.row) for item in items}
    goal = wording.outcome_words(
        question.target, population.bundle.outcome if population.ads is None else None
    )
    about = About(
        subject=population.subject,
        goal=goal,
        is_synthetic=population.bundle.is_synthetic,
        methods=methods,
        asked=asked,
        setup=stored_model.setup(population),
    )
    shuffled = [items[at] for at in random.permutation(len(items))]
    return Draft(about, shuffled, records, stored_model.model_file(population))


def _low_scoring(population: Population, random: np.random.Generator) -> Iterator[int]:
    """Rows, from 1, that lack the wanted outcome. Those that the model cannot read are left out."""
    explainer, question = population.bundle.explainer, population.question
    # An ad that is predicted good is not low-scoring, even if advice would aim higher.
    least = question.min_probability if population.ads is None else None
    order = random.permutation(len(population.records))
    for start in range(0, len(order), _ROWS_AT_ONCE):
        chunk = order[start : start + _ROWS_AT_ONCE]
        lacking = chunk[
            explainer.rows_lacking(population.records.iloc[chunk], question.target, least)
        ]
        yield from (row for row in (lacking + 1).tolist() if row != population.own_row)


def _ask(
    population: Population,
    rows: list[int],
    methods: list[str],
    done: int,
    size: int,
    progress: Progress,
) -> dict[int, dict[str, Result]]:
    """Row -> method -> its result, where there is a suggestion."""
    records = population.records.iloc[[row - 1 for row in rows]]
    answers: dict[int, dict[str, Result]] = defaultdict(dict)
    for turn, method in enumerate(methods):

        def report(share: float, _: str, turn: int = turn) -> None:
            count = done + len(rows) * (turn + share) / len(methods)
            progress(count / size, f"Finding suggestions: {count:,.0f} of {size:,}")

        report(0.0, "")
        settings = vars(population.question) | {"method": method, "alternatives": 1}
        batch = explain_batch(
            population.bundle.explainer, records, n_jobs=1, progress=report, **settings
        )
        for row, result in zip(rows, batch.results, strict=True):
            # A learnt method gets no credit for what the search found in its place.
            if isinstance(result, Result) and result.tweaks and not result.fell_back:
                answers[row][method] = result
    return answers


def _items(population: Population, row: int, results: dict[str, Result]) -> list[Item]:
    makers: dict[Suggestion, list[str]] = defaultdict(list)
    for method, result in results.items():
        makers[population.suggestion(row, result)].append(method)
    return [Item(suggestion, row, tuple(methods)) for suggestion, methods in makers.items()]


def _own_items(population: Population, row: int, methods: list[str]) -> list[Item]:
    """Items for the owner's ad. If no method answers, its plan is shown, credited to none."""
    if results := _ask(population, [row], methods, 0, 1, no_progress).get(row):
        return _items(population, row, results)
    features = population.records.iloc[row - 1]
    plan = next_plan(AdModel(population.bundle), features, population.question)
    if plan is None:
        raise InputError("No plan was found for your own ad. Leave it out, or unlock something.")
    result = replace(
        population.bundle.explainer.ask(features, population.question), tweaks=[plan.tweak]
    )
    return [Item(population.suggestion(row, result), row, ())]


def _why_none(population: Population, asked: int) -> str:
    if asked:
        rows = counted(asked, f"low-scoring {population.subject}")
        return (
            f"No suggestion was found for the {rows} tried. "
            "Choose another method, or loosen the rules."
        )
    return f"There is nothing to rate: no readable {population.subject} lacks the wanted outcome."
