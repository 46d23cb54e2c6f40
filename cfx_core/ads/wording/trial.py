"""Tries the model of wording on stories that it never saw: promised lift against measured."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cfx_core.ads.wording.archive import FOLDS, Archive
from cfx_core.ads.wording.fitting import WordVectors, fit
from cfx_core.ads.wording.model import WordingModel
from cfx_core.ads.wording.plans import first_plans
from cfx_core.ads.wording.variants import clear_gap
from cfx_core.jobs import Progress, no_progress

FINAL_FOLD = 0
"""No setting was chosen by a result on this fold."""

FOLLOWED = ("No step", "Some steps", "Every step")
_SCORE_BANDS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, np.inf)
_DRAWS = 1000


def run_trial(
    archive: Archive, vectors: WordVectors, progress: Progress = no_progress
) -> tuple[dict[str, pd.DataFrame], float]:
    """Judge each fold's stories by a model that was fitted on the other folds.

    Args:
        archive: The tests.
        vectors: As for `fit`.
        progress: Told of each fold.

    Returns:
        The tables `winners`, `calls`, `scores` and `plans`, and the model's `error`.
    """
    won, compared = [], []
    for fold in range(FOLDS):
        progress(fold / FOLDS, f"Trying fold {fold + 1} of {FOLDS}")
        model = fit(archive.of_folds(set(range(FOLDS)) - {fold}), vectors)
        unseen = archive.of_folds([fold])
        gaps = model.score(unseen.pairs["winner"]) - model.score(unseen.pairs["loser"])
        won.append(unseen.pairs.assign(is_right=gaps > 0))  # a declined headline counts as wrong
        compared.append(_comparisons(model, unseen.arms))
    pairs = pd.concat(compared)
    ahead = pairs[pairs["promised"] > 0]
    misses = (ahead["measured"] - ahead["promised"]) ** 2 - ahead["sampling variance"]
    error = float(np.sqrt(max(np.average(misses, weights=1 / ahead["sampling variance"]), 0)))
    tables = {
        "winners": pd.DataFrame(_winners(pd.concat(won))),
        "calls": pd.DataFrame(_calls(ahead, error)),
        "scores": pd.DataFrame(_scores(ahead)),
        "plans": pd.DataFrame(_plans(pairs.dropna(subset="plan"))),
    }
    return tables, error


def _comparisons(model: WordingModel, arms: pd.DataFrame) -> pd.DataFrame:
    """Each headline against each other of its group, which is taken as a rewrite of it."""
    titles = arms["headline"]
    arms = arms.assign(
        score=model.score(titles),
        plan=first_plans(model, titles),
        levels=[model.levels(title) for title in titles],
        variance=1 / (arms["clicks"] + 0.5),
    )
    pairs = arms.merge(arms, on=["group", "story", "fold"], suffixes=("", " after"))
    pairs = pairs[pairs["headline"] != pairs["headline after"]]
    pairs["promised"] = pairs["score after"] - pairs["score"]
    pairs["measured"] = pairs["rate after"] - pairs["rate"]
    pairs["sampling variance"] = 2 * pairs.groupby("group")["variance"].transform("mean")
    return pairs


def _winners(pairs: pd.DataFrame) -> Iterator[dict[str, object]]:
    for name, own in _by_folds(pairs):
        share, low, high = _mean_and_interval(own, "is_right")
        yield {"stories": name, "pairs": len(own), "right": share, "low": low, "high": high}


def _calls(ahead: pd.DataFrame, error: float) -> Iterator[dict[str, object]]:
    is_close = ahead["promised"] <= clear_gap(error)
    for name, own in (("Too close to call", ahead[is_close]), ("Called", ahead[~is_close])):
        yield {"call": name, "pairs": len(own), "leader won": (own["measured"] > 0).mean()}


def _scores(ahead: pd.DataFrame) -> Iterator[dict[str, object]]:
    for name, own in _by_folds(ahead):
        for _, band in own.groupby(pd.cut(np.expm1(own["promised"]), _SCORE_BANDS)):
            yield {"stories": name, **_lifts(band)}


def _plans(pairs: pd.DataFrame) -> Iterator[dict[str, object]]:
    """A rewrite is promised the plan's whole lift if it took every step, and else nothing."""
    done = [
        [step.is_done(levels) for step in plan.steps]
        for plan, levels in zip(pairs["plan"], pairs["levels after"], strict=True)
    ]
    pairs = pairs.assign(
        followed=[FOLLOWED[any(steps) + all(steps)] for steps in done],
        promised=[np.log1p(plan.lift) for plan in pairs["plan"]],
    )
    for name, own in _by_folds(pairs):
        for followed in FOLLOWED:
            if len(rewrites := own[own["followed"] == followed]):
                lifts = _lifts(rewrites)
                if followed != FOLLOWED[-1]:
                    lifts["promised"] = None
                yield {"stories": name, "followed": followed, **lifts}


def _by_folds(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    parts = [("all", table), ("final", table[table["fold"] == FINAL_FOLD])]
    return [(name, part) for name, part in parts if len(part)]


def _lifts(pairs: pd.DataFrame) -> dict[str, object]:
    measured, low, high = np.expm1(_mean_and_interval(pairs, "measured"))
    return {
        "pairs": len(pairs),
        "promised": np.expm1(pairs["promised"].mean()),
        "measured": measured,
        "low": low,
        "high": high,
        "won": (pairs["measured"] > 0).mean(),
    }


def _mean_and_interval(table: pd.DataFrame, column: str) -> tuple[float, float, float]:
    """With a 95% bootstrap interval. Whole stories are drawn, since their pairs share headlines."""
    sums, sizes = table.groupby("story")[column].agg(["sum", "size"]).to_numpy(float).T
    drawn = np.random.default_rng(0).integers(len(sums), size=(_DRAWS, len(sums)))
    low, high = np.quantile(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [0.025, 0.975])
    return sums.sum() / sizes.sum(), low, high
