"""The one door to the table engine."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing, require_choice
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular import verify
from cfx_core.tabular.attempt import Attempt
from cfx_core.tabular.cache import Cache
from cfx_core.tabular.copies import copy_model
from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.data.frames import as_frame
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.data.space import Record
from cfx_core.tabular.methods.base import Method
from cfx_core.tabular.methods.reference import ReferenceData
from cfx_core.tabular.methods.registry import METHODS, methods_for
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import COSTS
from cfx_core.tabular.question.goal import make_goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.results import Result, Tweak, make_tweak
from cfx_core.tabular.robustness.refits import Holds, Refits, TrainingSet
from cfx_core.tabular.robustness.sturdy import SturdySearch

T = TypeVar("T")
U = TypeVar("U")


class TabularExplainer:
    """Finds the smallest change to a record that gives it another prediction.

    It keeps nothing of a question, so threads can share one. A *record* is a Series, a dict or a
    one-row frame, matched by column name.

    Args:
        model: Any fitted model or Pipeline, or any object with `predict` or `predict_proba`.
            Answers can be proven for linear models, and for the tree models of scikit-learn,
            XGBoost, LightGBM and CatBoost.
        features: The training frame without its target, in the user's own units.
        schema: What the columns mean, where their types do not say.
        outcomes: The true outcome of each row. With them CFX can retrain the model, for `holds` and
            `sturdy`, and settle what a Booster's file leaves open.
        rules: Those of `explain` and `explain_batch` when they are given none.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> features, species = load_iris(return_X_y=True, as_frame=True)
        >>> model = DecisionTreeClassifier(random_state=0).fit(features, species)
        >>> result = TabularExplainer(model, features).explain(features.iloc[0], target=1)
        >>> str(result.status), result.tweaks[0].record["petal width (cm)"].item()
        ('optimal', 0.9)
    """

    def __init__(
        self,
        model: Any,
        features: pd.DataFrame,
        schema: Schema | None = None,
        *,
        outcomes: Any = None,
        rules: Rules | None = None,
    ) -> None:
        self.default_rules = rules or Rules()
        if not isinstance(schema, Schema | None):
            raise InputError("`schema` must be a cfx.Schema.")
        if outcomes is not None and len(outcomes) != len(features):
            raise InputError("`outcomes` must have one value for each row of `features`.")
        outcomes = None if outcomes is None else pd.Series(outcomes)
        self.outcome_name = None if outcomes is None else outcomes.name
        self._predictor = predictor = Predictor(model, features, schema or Schema(), outcomes)
        self._space, copy = predictor.space, copy_model(predictor)
        self._training_set = TrainingSet(model, as_frame(features), outcomes)
        self._refits: Cache[Refits] = Cache(1, is_pickled=True)
        self._sturdy: Cache[SturdySearch] = Cache(1)
        self._reference = ReferenceData(predictor, copy)
        kinds = methods_for(copy)
        self._why_not = {name: kind.why_not(predictor, copy) for name, kind in kinds.items()}
        self._methods = {
            name: kind(predictor, copy, self._reference)
            for name, kind in kinds.items()
            if not self._why_not[name]
        }
        self._methods[self.methods[0]].warm_up()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Clusters hand over read-only arrays, for which numba would compile everything again.
        vars(self).update(deepcopy(state))
        self._methods[self.methods[0]].warm_up()

    def with_default_rules(self, rules: Rules) -> "TabularExplainer":
        """An explainer with other `default_rules`. It shares this one's set-up and caches."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), default_rules=rules)
        return other

    @property
    def features(self) -> list[Feature]:
        """What can be changed: each column that the model uses, or one-hot group."""
        return self._space.features

    @property
    def classes(self) -> list[Any]:
        """The outcomes that the model can predict; none for a regressor."""
        return self._predictor.model.classes

    @property
    def has_probabilities(self) -> bool:
        return self._predictor.model.has_probabilities

    @property
    def methods(self) -> list[str]:
        """The names of the methods that suit this model, the default first."""
        return list(self._methods)

    def explain(
        self,
        record: Record,
        target: Any = None,
        *,
        method: str | None = None,
        cost: str = "effort",
        rules: Rules | None = None,
        min_probability: float | None = None,
        alternatives: int = 1,
        time_limit: float = 2.0,
        seed: int = 0,
        epsilon: float = 0.1,
        sturdy: bool = False,
    ) -> Result:
        """Explain one record.

        Args:
            record: Extra columns are carried through.
            target: A class, or (low, high) for a regressor. By default, the other of two classes.
            method: For trees and linear models, "exact". For trees, "epsilon" (Tolomei et al.,
                KDD 2017). For any model, "search", "rl" or "generative". By default "exact" if it
                applies, else "search".
            cost: "effort", "l1", "l2" or "count". With "epsilon", also "feature_rate",
                "euclidean", "cosine", "jaccard" or "pearson".
            rules: What may change, and how. They replace the explainer's `default_rules`.
            min_probability: The least probability of the target, which must also be the prediction.
            alternatives: The most answers to give. None changes all the features of an earlier one.
            time_limit: Seconds, after which the best answer so far is returned.
            seed: Steers training, and the search for answers that are not proven.
            epsilon: How far past a threshold "epsilon" moves, in standard deviations.
            sturdy: Find the smallest change that retrained models are likely to accept too. The
                first such question waits for `refit`.

        Returns:
            The answers, each checked with the model itself, and what is proven about the best.
        """
        question = Question(
            target=target,
            method=method or None,
            cost=cost,
            rules=rules or self.default_rules,
            min_probability=min_probability,
            alternatives=alternatives,
            time_limit=time_limit,
            seed=seed,
            epsilon=epsilon,
            sturdy=sturdy,
        )
        return self.ask(record, question)

    def ask(self, record: Record, question: Question, progress: Progress = no_progress) -> Result:
        """`explain` with its settings in one object, such as an earlier result's `question`.

        `progress` is called as the search goes on, and may raise to stop it.
        """
        (result,) = self.ask_each([record], question, progress)
        if isinstance(result, InputError):
            raise result
        return result

    def ask_each(
        self, records: Iterable[Record], question: Question, progress: Progress = no_progress
    ) -> list[Result | InputError]:
        """`ask` about a few records, which share their calls of the model.

        Returns:
            For each record, its result or what is wrong with it.
        """
        method = self.method_for(question)
        attempts = _each(lambda record: Attempt(method, record, question, progress), records)
        if not question.sturdy:
            return _of_the_good(lambda good: verify.answer(self._predictor, good), attempts)
        refits = self.refit(progress)
        search = self._sturdy.get(None, lambda: SturdySearch(self.method_for(Question()), refits))
        return _of_the_good(lambda good: _each(search.answer, good), attempts)

    @property
    def why_no_refits(self) -> str:
        """Why the model cannot be retrained, as `holds` and `sturdy` need; empty if it can."""
        return self._training_set.why_not

    def refit(self, progress: Progress = no_progress, *, done: Refits | None = None) -> Refits:
        """Retrain the model 18 times on other draws of its rows. Only the first call does the work.

        Args:
            progress: Called before each training.
            done: What this returned for a copy of this explainer, in another process.
        """
        return self._refits.get(
            None, lambda: done or self._training_set.refits(self._predictor, progress), progress
        )

    def holds(self, records: Iterable[Record], target: Any) -> list[Holds]:
        """For each changed record, how many retrained models predict `target` for it.

        No search has seen those models. The first call waits for `refit`.
        """
        rows = np.array([self._predictor.encode(record) for record in records])
        goal = make_goal(self._predictor.model, target)
        return self.refit().holds(rows, goal.target) if len(rows) else []

    def checked(self, question: Question) -> Question:
        """`question` with its target in the model's own form, and its method filled in.

        Raises:
            InputError: If its target, method, cost or rules make no sense for this model.
        """
        goal = make_goal(self._predictor.model, question.target, question.min_probability)
        self.check_rules(question.rules)
        return replace(question, target=goal.target, method=self.method_for(question).name)

    def check_rules(self, rules: Rules) -> None:
        """Raise an `InputError` if `rules` make no sense for these features."""
        Bounds(self._space, rules, self._space.low)

    def method_for(self, question: Question) -> Method:
        """The method that answers `question`: the one it names, or else this model's default."""
        name = question.method or self.methods[0]
        require_choice("method", name, METHODS)
        if reason := self._why_not[name]:
            raise InputError(f"{reason}: choose from {listing(self.methods)}.")
        if question.sturdy and (reason := self.why_no_refits):
            raise InputError(reason)
        if question.sturdy and name != self.methods[0]:
            raise InputError(f"A sturdy answer comes from the {self.methods[0]} method only.")
        require_choice(f"cost for the {name} method:", question.cost, METHODS[name].costs)
        return self._methods[name]

    def prepare(
        self, method: str | None, target: Any, *, seed: int = 0, progress: Progress = no_progress
    ) -> None:
        """Train "rl" or "generative" for `target` now, which `explain` would do on first use.

        Other methods need no training. Each method keeps its last eight trainings.
        """
        question = self.checked(Question(target, method, seed=seed))
        self.method_for(question).prepare(question, progress)

    def predict(self, record: Record) -> Prediction:
        """What the model says of one record."""
        return self._predictor.predict_one(self._predictor.encode(record))

    def predict_each(self, records: pd.DataFrame) -> list[Prediction | InputError]:
        """What the model says of each row of `records`, or what is wrong with that row."""
        predictor = self._predictor
        rows = predictor.encode_each(self.matched(records))
        return _of_the_good(lambda good: predictor.predict_each(np.array(good)), rows)

    def rows_lacking(
        self, records: pd.DataFrame, target: Any, min_probability: float | None = None
    ) -> list[int]:
        """The positions of the readable `records` that do not have the wanted outcome yet."""
        goal = make_goal(self._predictor.model, target, min_probability)
        return [
            at
            for at, prediction in enumerate(self.predict_each(records))
            if isinstance(prediction, Prediction) and not goal.met_by(prediction)
        ]

    def matched(self, records: pd.DataFrame) -> pd.DataFrame:
        """`records` with its headers spelt as the model's. Refuses a table that lacks a column."""
        return self._space.matched(as_frame(records))

    def as_record(self, record: Record) -> pd.Series:
        """`record` as a Series, with its headers spelt as the model's."""
        return self._space.as_series(record)

    def with_changes(self, record: Record, changes: Mapping[Hashable, Any]) -> pd.Series:
        """`record` with new values for some features. Derived features follow by themselves.

        Args:
            record: It is left as it was.
            changes: Feature, or one-hot group -> its new value.
        """
        space, record = self._space, self.as_record(record)
        before = space.encode(record)
        after = before.copy()
        for name, value in changes.items():
            after[space.position(name)] = space.features[space.position(name)].encode(value)
        return space.to_record(record, before, space.follow(before, after[None])[0])

    def evaluate(self, record: Record, changed: Record, question: Question) -> Tweak:
        """The prediction for `changed`, and the question's cost of getting there from `record`.

        It need not keep the rules, nor meet the goal.
        """
        bounds = self._bounds(record, question.rules)
        row = self._space.follow(bounds.record, self._predictor.encode(changed)[None])[0]
        prediction = self._predictor.predict_one(row)
        return make_tweak(self.as_record(record), bounds, question.cost, row, prediction)

    def cost(self, record: Record, changed: Record, question: Question) -> float:
        """The cost alone of `evaluate`, which needs no call of the model."""
        bounds, row = self._bounds(record, question.rules), self._predictor.encode(changed)
        return float(COSTS[question.cost](bounds, row[None])[0])

    def allowed_values(self, record: Record, rules: Rules) -> dict[Hashable, list[Any]]:
        """For each feature that `rules` let change, every value on its step that it may take."""
        bounds = self._bounds(record, rules)
        values = {feature: bounds.values(at) for at, feature in enumerate(self.features)}
        return {
            feature.name: list(map(feature.decode, own))
            for feature, own in values.items()
            if len(own) > 1
        }

    def typicality(self, record: Record, target: Any) -> float | None:
        """The share of training rows predicted as `target` that are at least as unusual as this.

        None where too few rows have that outcome.
        """
        typicality = self._reference.typicality(make_goal(self._predictor.model, target).target)
        row = self._predictor.encode(record)
        return None if typicality is None else float(typicality.of(row[None])[0])

    def _bounds(self, record: Record, rules: Rules) -> Bounds:
        return Bounds(self._space, rules, self._predictor.encode(record))


def _each(work: Callable[[T], U], items: Iterable[T]) -> list[U | InputError]:
    """`work` on each item, or the error that it raises."""
    done: list[U | InputError] = []
    for item in items:
        try:
            done.append(work(item))
        except InputError as error:
            done.append(error)
    return done


def _of_the_good(
    work: Callable[[list[T]], list[U | InputError]], items: list[T | InputError]
) -> list[U | InputError]:
    """Do `work` at once on all the items that are no errors. The errors keep their places."""
    done = iter(work([each for each in items if not isinstance(each, InputError)]))
    return [each if isinstance(each, InputError) else next(done) for each in items]
