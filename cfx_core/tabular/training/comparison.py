"""The talk's choice of model: cross-validate on four fifths of a table, then test on the rest."""

import pandas as pd

from cfx_core.errors import InputError
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.encoding import as_labels, column_encoder
from cfx_core.tabular.training.quality import hold_out, measure_quality
from cfx_core.tabular.training.train import KINDS, cross_validate


def compare_models(bundle: Bundle, progress: Progress = no_progress) -> pd.DataFrame:
    """Train the talk's three kinds of model at each depth, and score them.

    Args:
        bundle: It gives the table. Its own model is not among those compared.
        progress: Called with the share done and a description.

    Returns:
        A row for each kind and depth, with its AUC, or R² where the outcome is a number. Only each
        kind's best is also tested on the held-out rows.
    """
    if bundle.outcome is None:
        raise InputError("The table has no outcome column to train other models on.")
    outcomes, is_regression = bundle.table[bundle.outcome], not bundle.explainer.classes
    is_labelled = outcomes.notna().to_numpy()
    encoder = column_encoder(bundle.features, bundle.suggestions)
    rows = encoder.fit_transform(bundle.features)[is_labelled]
    labels = as_labels(outcomes[is_labelled], is_regression)
    seen, held_out = hold_out(labels, is_regression)
    scores = cross_validate(rows[seen], labels[seen], is_regression, progress)
    table = []
    for recipe, score in scores.items():
        table.append({"model": KINDS[recipe.kind], "depth": recipe.depth, "cross-validated": score})
        rivals = [other for other in scores if other.kind == recipe.kind]
        if recipe == max(rivals, key=scores.__getitem__):
            model = recipe.fit(rows[seen], labels[seen], lambda _, doing: progress(1.0, doing))
            quality = measure_quality(model, rows[held_out], labels[held_out])
            table[-1]["held out"] = quality.pop("R²" if is_regression else "AUC", None)
            table[-1] |= {f"held-out {name}": value for name, value in quality.items()}
    return pd.DataFrame(table)
