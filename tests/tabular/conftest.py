from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cfx_core as cfx


@pytest.fixture(scope="session")
def loans():
    """A synthetic table in which income matters most, then debt, missed payments and housing."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": random.integers(15, 120, 500) * 1000,
            "debt": random.integers(0, 400, 500) * 100,
            "missed": random.poisson(1.5, 500),
            "rate": random.integers(1, 60, 500) / 10,
            "housing": random.choice(["own", "rent", "None"], 500),
        }
    )
    merit = table.income / 12_000 - table.debt / 9_000 - 0.7 * table.missed
    merit += 1.2 * (table.housing == "own") + random.normal(0, 0.5, 500)
    return table.assign(decision=np.where(merit > 2.7, "granted", "refused"))


@pytest.fixture(scope="session")
def lender(loans):
    return cfx.train(loans, "decision")


@pytest.fixture
def applicant():
    """Someone whom `lender` refuses."""
    return {"income": 52_000, "debt": 21_000, "missed": 3, "rate": 0.1, "housing": "rent"}


@pytest.fixture
def clock(monkeypatch):
    """The searches' clock, which stands still until a test adds to `clock.now`."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("cfx_core.jobs.search_clock", lambda: clock.now)
    return clock


@pytest.fixture
def short_training(monkeypatch):
    """A fraction of the usual training, which is enough for tables of a few columns."""
    for name, value in {
        "rl.TRAINING_TURNS": 8,
        "generative.DETECTOR_STEPS": 10,
        "generative.FIRST_STEPS": 40,
        "generative.ROUNDS": 2,
        "generative.STEPS_A_ROUND": 16,
    }.items():
        monkeypatch.setattr(f"cfx_core.tabular.methods.learnt.{name}", value)
