import numpy as np


def course(example, **settings):
    options = {"method": "cf-gnn", "trace": True, "steps": 120, "time_limit": 60}
    return example("tree-grid").explain(521, **options | settings)


def test_the_smallest_counterfactual_of_all_steps_is_kept(example):
    result = course(example, beta=0)
    steps = result.steps
    assert steps.mask.shape == (120, len(steps.edges))
    np.testing.assert_allclose(steps.distance_loss, (1 - steps.mask).sum(axis=1), rtol=1e-5)
    removed = steps.mask < 0.5
    sizes = removed.sum(axis=1)[steps.flipped]
    assert len(result.removed) == sizes.min() < sizes.max()
    assert set(result.removed) <= {steps.edges[at] for at in np.flatnonzero(removed.any(axis=0))}


def test_the_prediction_loss_is_off_while_the_class_is_flipped(example):
    steps = course(example).steps
    assert steps.flipped.any() and not steps.flipped.all()
    assert ((steps.prediction_loss == 0) == steps.flipped).all()


def test_beta_keeps_edges(example):
    distances = [course(example, beta=beta).steps.distance_loss[-1] for beta in (0, 0.1, 5)]
    assert distances[0] > distances[1] > distances[2]


def test_keeping_the_steps_does_not_change_the_answer(example):
    assert course(example).answers == course(example, trace=False).answers != []
