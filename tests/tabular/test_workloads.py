"""Known optimal costs on real forests."""

import pytest

import cfx_core as cfx
from benchmarks.table_workloads import load_workload

OPTIMAL_L1 = {
    "A": [1.2493, 1.9951, 1.2020, 2.5485, 0.2915],
    "B": [1.0471, 1.2714, 0.3216, 1.6294, 0.1470],
    "C": [0.4179, 0.3781, 0.1230, 0.5800, 0.3364],
    "D": [0.3841, 0.4076, 0.0831, 0.5698, 0.3002],
}


@pytest.mark.parametrize("name", OPTIMAL_L1)
def test_known_optimal_costs(public_data, name):
    work = load_workload(name, public_data / "tabular")
    explainer, rules = (
        cfx.TabularExplainer(work.model, work.features),
        cfx.Rules(round_values=False),
    )
    for (_, query), cost in zip(work.queries.iterrows(), OPTIMAL_L1[name], strict=False):
        result = explainer.explain(query, cost="l1", rules=rules)
        assert result.status == "optimal"
        assert result.tweaks[0].cost == pytest.approx(cost, abs=1e-4)
        assert work.model.predict([result.tweaks[0].record]) == [1]
