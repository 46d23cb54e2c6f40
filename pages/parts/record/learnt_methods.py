"""Trains the RL agent or the generator in a worker, once for all who share an explainer."""

from collections.abc import Callable
from functools import lru_cache
from weakref import WeakKeyDictionary

from cfx_core.jobs import Progress, SharedResult
from cfx_core.tabular import Question, TabularExplainer
from cfx_core.workers import in_worker
from pages.parts.jobs import job_result

_MOST_KEPT = 4  # for each explainer: both methods, for two outcomes

# An explainer's trainings go when it does, so a visitor's own model does not outlive their session.
_TRAININGS: WeakKeyDictionary[TabularExplainer, Callable[..., SharedResult[TabularExplainer]]]
_TRAININGS = WeakKeyDictionary()


def trained_explainer(explainer: TabularExplainer, question: Question) -> TabularExplainer | None:
    """A copy of `explainer` that has learnt the question's method, or None while that goes on."""
    method, target, seed = settings = question.method, question.target, question.seed

    def train(progress: Progress) -> TabularExplainer:
        explainer.prepare(method, target, seed=seed, progress=progress)
        return explainer

    training_for = _TRAININGS.setdefault(
        explainer, lru_cache(_MOST_KEPT)(lambda *settings: SharedResult())
    )
    work = training_for(*settings).of(in_worker(train))
    return job_result(f"record_training_{method}", (explainer, settings), work, wait_seconds=0.1)
