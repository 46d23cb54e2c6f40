"""Checks answers with a call of the model that CFX has no part in."""

import numpy as np
import pandas as pd


def assert_answers_hold(explainer, features, predict, status="optimal", count=12):
    """CFX predicts what `predict` does, and its answers flip it. Returns the changed records."""
    results = [explainer.explain(features.iloc[[at]]) for at in range(count)]
    before = np.asarray(predict(features.head(count)))
    assert [result.prediction.outcome for result in results] == list(before)
    assert {result.status for result in results} == {status}
    changed = pd.DataFrame([result.tweaks[0].record for result in results]).astype(features.dtypes)
    assert (np.asarray(predict(changed)) != before).all()
    return changed
