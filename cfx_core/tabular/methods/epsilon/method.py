"""`method="epsilon"`: move the record just inside one positive path, and see if the model flips."""

from collections.abc import Iterator

import numpy as np

from cfx_core.jobs import Progress
from cfx_core.tabular.cache import Cache
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.methods.base import EncodedQuestion, Proposal, TreeMethod
from cfx_core.tabular.methods.epsilon.candidates import CELLS_AT_ONCE, PositivePaths, candidates
from cfx_core.tabular.methods.epsilon.index import indexed_features
from cfx_core.tabular.methods.exact.method import is_plainly_impossible
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.methods.reference import OUTCOMES_KEPT, ReferenceData
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, COSTS, AdditiveCost
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.trees.copy import TreeCopy

# Where the index measures faster than sorting every candidate: see benchmarks/table_speed.py.
_MOST_DIMENSIONS, _FEWEST_PATHS = 8, 5000
_WORK_PER_PATH = 80
_FIRST_BATCH, _FIRST_LOOKUP = 64, 512  # candidates to check, and paths to ask the R-tree for


class FeatureTweaking(TreeMethod):
    """Tolomei, Silvestri, Haines and Lalmas, KDD 2017."""

    name, title = "epsilon", "The talk's method"
    summary = "Follows one path of one tree."
    costs = tuple(COSTS)

    def __init__(
        self, predictor: Predictor, trees: TreeCopy | None, reference: ReferenceData
    ) -> None:
        super().__init__(predictor, trees, reference)
        self._paths: Cache[PositivePaths] = Cache(OUTCOMES_KEPT)

    def positive_paths(self, target: object, indexed: bool) -> PositivePaths:
        """The paths that vote for `target`, with an R-tree if `indexed`. They are cached."""
        space = self.predictor.space
        return self._paths.get(
            (target, indexed), lambda: PositivePaths(self.trees, space, Goal(target), indexed)
        )

    def prepare(self, question: Question, progress: Progress) -> None:
        self._paths_for(question)

    def propose(self, question: EncodedQuestion) -> Proposal:
        return _propose(question, self._paths_for(question))

    def _paths_for(self, question: Question) -> PositivePaths:
        indexed = index_pays(self.trees, self.predictor.space, question.cost)
        return self.positive_paths(question.target, indexed)


def index_pays(copy: TreeCopy, space: FeatureSpace, cost: str) -> bool:
    """Whether the R-tree beats sorting. The distance to a box bounds only the Euclidean cost."""
    dimensions = indexed_features(space, copy.forest).sum()
    is_narrow = 2 <= dimensions == len(space) <= _MOST_DIMENSIONS
    is_large = len(copy.forest.nodes) / 2 >= _FEWEST_PATHS
    return bool(COSTS[cost] is COSTS["euclidean"] and is_narrow and is_large)


def _propose(question: EncodedQuestion, positive: PositivePaths) -> Proposal:
    options = Options(positive.paths.forest, question.bounds, ADDITIVE_COSTS["l1"])
    proposal = Proposal()
    if not options.exist or options.spare_changes < 0:
        return Proposal(proven=True)
    home = question.bounds.space.follow(question.bounds.record, options.value[options.home][None])
    for rows in _cheapest_first(question, options, positive, home):
        rows = rows[question.bounds.allows(rows)]
        for row in rows[question.scores.passes(rows, home[0])]:
            if not any(
                (question.changed(old) <= question.changed(row)).all() for old in proposal.rows
            ):
                proposal.rows.append(row)
            if len(proposal.rows) == question.alternatives:
                return proposal
        question.budget.spend(
            len(rows) * (2 * len(question.scores.forest.roots) + 10 * rows.shape[1])
        )
        if not question.budget.left:
            return proposal
    if not proposal.rows:
        proposal.proven = is_plainly_impossible(question)
    return proposal


def _cheapest_first(
    question: EncodedQuestion, options: Options, positive: PositivePaths, home: np.ndarray
) -> Iterator[np.ndarray]:
    """Batches of candidates, which grow: an early answer is cheap, and a late one not slow."""
    yield home  # the rules alone may force enough of a change
    size, largest = _FIRST_BATCH, max(CELLS_AT_ONCE // home.size // 4, _FIRST_BATCH)
    is_additive = isinstance(COSTS[question.cost], AdditiveCost)
    reached, work_per_path = -np.inf, _WORK_PER_PATH + (0 if is_additive else 2 * home.size)
    for paths, radius in _nearest_paths(question, positive):
        # A forest too large for the time limit is cut short, leaving time to check what was made.
        paths = paths[: question.budget.left // (2 * work_per_path)]
        question.budget.spend(len(paths) * work_per_path)
        found = candidates(question, options, positive, paths)
        costs = found.costs(question.cost)
        order = np.flatnonzero((reached <= costs) & (costs < radius))
        if question.cost in ("count", "feature_rate", "jaccard"):
            order = order[np.argsort(found.costs("l1")[order], kind="stable")]
        order = order[np.argsort(costs[order], kind="stable")]
        reached = radius
        while len(order):
            yield found.rows(order[:size])
            order, size = order[size:], min(2 * size, largest)


def _nearest_paths(
    question: EncodedQuestion, positive: PositivePaths
) -> Iterator[tuple[np.ndarray, float]]:
    """Growing sets of paths, each with a cost that no candidate of any other path is below."""
    record, count = question.bounds.record, _FIRST_LOOKUP
    while (
        positive.index is not None and not np.isnan(record).any() and count < len(positive.all) / 8
    ):
        paths, distance = positive.index.nearest(record, count)
        yield paths, distance * question.bounds.difficulty.min()
        count *= 8
    yield positive.all, np.inf
