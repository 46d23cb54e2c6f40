"""Tells from their names which of a model's classes is clearly the good one, if any is."""

from collections.abc import Hashable
from typing import Any

from cfx_core.tables import category_key, name_words

_GOOD = (
    "accept accepted alive approval approve approved avoided benign completed conversion converted "
    "creditworthy cured eligible good graduate graduated granted healthy hired legit legitimate "
    "loyal paid pass passed prevented promoted purchase purchased recovered remission renewed "
    "repaid retained satisfied stayed subscribed succeeded success successful survival survive "
    "survived win won"
)
_BAD = (
    "arrested attrition away bad bankrupt bankruptcy canceled cancellation cancelled cancer churn "
    "churned churner complaint dead death deceased declined default defaulted defaulter defect "
    "defective delinquency delinquent denied diabetes diabetic died disease dropout exited fail "
    "failed failure fraud fraudulent late lost malignant mortality overdue readmission readmitted "
    "rearrested recid recidivism recidivist recurrence refused rejected relapse reoffend "
    "reoffended sick spam stroke"
)
_WORTH = dict.fromkeys(_GOOD.split(), 1) | dict.fromkeys(_BAD.split(), -1)
_NEGATIONS = {"no", "non", "not", "never", "without", "free", "didn", "doesn"}
_ANSWERS = {"1": 1, "yes": 1, "0": -1, "no": -1}


def likely_wanted(classes: list[Any], outcome: Hashable | None = None) -> Any:
    """The class that is clearly the good one.

    Args:
        classes: What the model can predict.
        outcome: The name of their column, which tells what yes and no, or 1 and 0, mean.

    Returns:
        The class, or None if the user must be asked.
    """
    answers = [_ANSWERS.get(category_key(each), 0) for each in classes]
    if sorted(answers) == [-1, 1]:
        worths = [answer * _worth(outcome) for answer in answers]
    else:
        worths = [_worth(each) for each in classes]
    best = [each for each, worth in zip(classes, worths, strict=True) if worth == max(worths)]
    return best[0] if len(best) == 1 and any(worths) else None


def _worth(name: Any) -> int:
    """1 for a good thing, -1 for a harm, and 0 if the name says neither, or both."""
    words = name_words(name)
    worths = {_WORTH[word] for word in words if word in _WORTH}
    negations = sum(word in _NEGATIONS for word in words)
    # The "not" of `default_or_not` negates nothing.
    if len(worths) != 1 or negations > 1 or (negations and {"or", "yes"} & set(words)):
        return 0
    return worths.pop() * (-1 if negations else 1)
