"""The public face of the table engine."""

from typing import Any

import pandas as pd

from cfx_core.errors import InputError
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.data.space import Record
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.models.predictor import Knowledge
from cfx_core.tabular.question.goal import make_goal
from cfx_core.tabular.question.question import LEARNT_METHODS, Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.results import Result
from cfx_core.tabular.verify import answer


class TabularExplainer:
    """Finds the smallest change to a record that gives it another prediction.

    It keeps nothing of a question, so threads can share one.

    Args:
        model: Any fitted model or Pipeline, or any object with `predict` or `predict_proba`.
            Answers can be proven for the tree models of scikit-learn, XGBoost and LightGBM.
        features: The training frame without its target, in the user's own units.
        schema: What the columns mean, where their types do not say.
        outcomes: The true outcome of each row. They settle what a Booster's file leaves open.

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
    ) -> None:
        if not isinstance(schema, Schema | None):
            raise InputError("`schema` must be a cfx.Schema.")
        if outcomes is not None and len(outcomes) != len(features):
            raise InputError("`outcomes` must have one value for each row of `features`.")
        outcomes = None if outcomes is None else pd.Series(outcomes)
        self.knowledge = Knowledge(model, features, schema or Schema(), outcomes)

    @property
    def features(self) -> list[Feature]:
        return self.knowledge.space.features

    @property
    def classes(self) -> list[Any]:
        """The outcomes that the model can predict; none for a regressor."""
        return self.knowledge.model.classes

    @property
    def has_probabilities(self) -> bool:
        return self.knowledge.model.has_probabilities

    @property
    def methods(self) -> list[str]:
        """The methods that apply to this model, the default first."""
        return list(self.knowledge.methods)

    def prepare(
        self, method: str | None, target: Any, *, seed: int = 0, progress: Progress = no_progress
    ) -> None:
        """Train "rl" or "generative" for `target` now, which `explain` would do on first use.

        Other methods need no training. The last eight trainings are kept.
        """
        known = self.knowledge
        method = known.method(Question(method=method, seed=seed))
        goal = known.goal(target)
        if method in LEARNT_METHODS:
            known.learnt(method, goal.target, seed, progress)
        elif method == "search":
            known.gauge(goal.target)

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
    ) -> Result:
        """Explain one record.

        Args:
            record: A Series, dict or one-row frame, matched by column name.
            target: A class, or (low, high) for a regressor. By default, the other of two classes.
            method: For trees, "exact" or "epsilon" (Tolomei et al., KDD 2017). For any model,
                "search", "rl" or "generative". By default "exact" if it applies, else "search".
            cost: "effort", "l1", "l2" or "count". With "epsilon", also "feature_rate",
                "euclidean", "cosine", "jaccard" or "pearson".
            rules: What may change, and how.
            min_probability: The least probability of the target, which must also be the prediction.
            alternatives: The most answers to give. None changes all the features of an earlier one.
            time_limit: Seconds, after which the best answer so far is returned.
            seed: Steers training, and the search for answers that are not proven.
            epsilon: How far past a threshold "epsilon" moves, in standard deviations.
        """
        question = Question(
            target,
            method or None,
            cost,
            rules or Rules(),
            min_probability,
            alternatives,
            time_limit,
            seed,
            epsilon,
        )
        return self.ask(record, question)

    def ask(self, record: Record, question: Question) -> Result:
        """`explain` with its settings in one object, such as an earlier result's `question`."""
        (result,) = answer(self.knowledge, [record], question)
        if isinstance(result, InputError):
            raise result
        return result

    def predict(self, record: Record) -> Prediction:
        known = self.knowledge
        return known.predict(known.encode(known.space.as_series(record))[None])[0]

    def typicality(self, record: Record, target: Any) -> float | None:
        """The share of training rows predicted as `target` that are at least as unusual as this.

        None where too few rows have that outcome.
        """
        known = self.knowledge
        typicality = known.typicality(make_goal(self.classes, target).target)
        row = known.encode(known.space.as_series(record))
        return None if typicality is None else float(typicality.of(row[None])[0])
