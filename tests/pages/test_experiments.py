import subprocess
import sys

import pandas as pd
import pytest

from cfx_core.experiments import tables
from cfx_core.experiments.examples import stored
from cfx_core.locations import APP_FOLDER
from cfx_core.tabular.training import train as training
from cfx_core.tabular.training.examples import synthetic_patients
from pages.parts.experiments.words import share
from tests.pages.waiting import settled


def words(app):
    assert not app.exception and not app.error and not app.warning
    parts = [*app.subheader, *app.markdown, *app.caption]
    return " ".join(part.value for part in parts).replace("\\", "").replace("\u2060", "")


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def run_on(app, most):
    next(box for box in app.number_input if box.label.endswith(", at most")).set_value(most)
    return settled(press(app, "Run"))


def test_it_opens_on_the_stored_coverage_of_the_synthetic_ads(open_page):
    text = words(open_page("experiments"))
    best = stored("ads").tables["coverage"].query("method == 'epsilon'").coverage.max()
    assert f"feature tweaking flips {best:.0%}" in text
    assert "learnt from 1,500 synthetic ads" in text and "**Published** is the talk's" in text


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        ({"figure": "Tweaks per record", "epsilon": "1"}, "With ε = 1, the median number"),
        ({"data": "cancer", "figure": "Costs", "cost": "cosine"}, "does not minimise this cost"),
        ({"data": "diabetes", "figure": "Models"}, "with an AUC of 0."),
        ({"data": "graphs"}, "The exact search flips 100%"),
        ({"data": "graphs"}, "proves 91% of its answers smallest"),
        ({"data": "graphs", "view": "Explanation sizes", "method": "random"}, "RANDOM removes"),
    ],
)
def test_each_figure_has_a_link(open_page, link, shown):
    app = open_page("experiments", **link)
    assert shown in words(app) and app.query_params == link


def test_running_again_replaces_the_stored_results_until_reset(open_page, monkeypatch):
    monkeypatch.setattr(tables, "compare_models", lambda *_: pd.DataFrame())
    app = run_on(open_page("experiments", data="diabetes"), 1)
    assert "Your own run" in words(app) and ": 1 record, " in words(app)
    assert ": 100 records" in words(press(app, "Reset"))


def test_the_visitors_own_table_with_a_number_as_its_outcome(open_page, monkeypatch):
    monkeypatch.setattr(training, "TREES", 3)
    table = synthetic_patients(100).drop(columns="outcome")
    file = table.assign(premium=table.age * 3.5).to_csv(index=False).encode()
    app = open_page("experiments", data="own-table")
    app.file_uploader(key="record_table").set_value(("t.csv", file, "text/csv")).run()
    settled(app).button(key="record_offer_0").click().run()
    app = run_on(settled(app), 3)
    assert "premium at least" in words(app) and "Synthetic" not in words(app)
    app.session_state["experiments_figure"] = "Models"
    assert "with an R² of" in words(app.run())


def test_too_few_rows_to_compare_models_offers_no_choice_that_the_page_lacks(open_page):
    app = open_page("experiments", data="own-table")
    app.session_state["record_own_model"] = "tree"
    file = synthetic_patients(24).to_csv(index=False).encode()
    app.file_uploader(key="record_table").set_value(("t.csv", file, "text/csv")).run()
    app = run_on(settled(app), 1)
    app.session_state["experiments_figure"] = "Models"
    assert app.run().info[0].value.endswith("besides those held out\\.")


def test_a_model_without_trees_says_so_before_any_run(open_page):
    file = synthetic_patients(100).to_csv(index=False).encode()
    app = open_page("experiments", data="own-table")
    app.session_state["record_own_model"] = "logistic"
    app.file_uploader(key="record_table").set_value(("t.csv", file, "text/csv")).run()
    assert "Choose one under Model" in settled(app).error[0].value
    assert "Run" not in [button.label for button in app.button]


def test_only_all_and_none_are_shown_as_100_and_0_per_cent():
    assert list(map(share, [0, 0.004, 0.48, 0.996, 1])) == ["0%", "0.4%", "48%", "99.6%", "100%"]


def test_the_visitors_own_graph(open_page):
    app = open_page("experiments", data="own-graph")
    app.file_uploader(key="graph_nodes").upload("n.csv", b"id,team\nAda,a\nBen,a\nCy,b\nDee,b\n")
    app.file_uploader(key="graph_edges").upload("e.csv", b"from,to\nAda,Ben\nCy,Dee\n").run()
    app = run_on(settled(app), 1)
    assert "Your graph: 1 of" in words(app) and "Published" not in words(app)
    app.session_state["experiments_view"] = "Explanation sizes"
    assert "both" in words(app.run())


def test_home_the_stored_results_and_the_lessons_on_tables_need_no_torch():
    check = """
import sys
from streamlit.testing.v1 import AppTest
from pages.parts.learn.steps import ads, caveats, flip, spatial_index, trees, why
for page, link in [("home", {}), ("experiments", {"data": "graphs"})]:
    app = AppTest.from_file(f"{sys.argv[1]}/pages/{page}.py", default_timeout=300)
    app.query_params.update(link)
    assert not app.run().exception
print("torch" in sys.modules)
"""
    command = [sys.executable, "-c", check, APP_FOLDER]
    assert subprocess.check_output(command, cwd=APP_FOLDER, text=True).strip() == "False"


def test_promised_lift_stands_beside_measured_lift(open_page):
    app = open_page("experiments", data="headlines", stories="final")
    assert app.subheader[0].value.startswith("Plans promised +1") and not app.exception
    assert len(app.get("plotly_chart")) == 2
    assert "not product ads" in " ".join(each.value for each in app.caption)
