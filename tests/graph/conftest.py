from functools import cache

import pytest

import cfx_core as cfx
from cfx_core.graph.examples import load_example


@pytest.fixture(scope="session")
def example():
    return cache(lambda name: cfx.GraphExplainer(*load_example(name)))


@pytest.fixture(scope="session")
def authors(public_data):
    """The CF-GNNExplainer authors' graph and model of a given name: (folder, explainer)."""

    @cache
    def load(name):
        folder = public_data / "graphs" / name
        model = cfx.load_gcn(folder / "weights.npz")
        return folder, cfx.GraphExplainer(model, cfx.load_graph(folder))

    return load
