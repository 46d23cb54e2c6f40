"""Work on a page is there again in a new session, for the same browser alone."""

import io
from pathlib import Path

import pytest
import streamlit as st

from cfx_core.projects import live
from cfx_core.projects.archive import import_project
from cfx_core.projects.store import ProjectStore, all_projects
from cfx_core.tabular import Question, save_bundle, train
from cfx_core.tabular.training.examples import synthetic_patients
from pages.parts.browser import browser_id
from pages.parts.record import sources
from tests.pages import waiting

FORMAT_1 = Path(__file__).parents[1] / "projects" / "format-1"  # synthetic, and never remade
TABLE = synthetic_patients(80)[["age", "sugary drinks a week", "smoker", "outcome"]]
TABLE.insert(0, "email", [f"person{at}@example.org" for at in range(len(TABLE))])


@pytest.fixture(autouse=True)
def one_browser(own_store, as_browser, monkeypatch):
    monkeypatch.setattr(st, "page_link", lambda *_, **__: None)  # it needs the navigation
    as_browser("laptop")
    yield
    live.finish_saving()


def settled(app):
    waiting.settled(app)
    live.finish_saving()
    return app


def restart():
    """Forget what the server holds in memory."""
    live.finish_saving()
    live._in_use.clear()


def give(app, key, name, content):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    return settled(app.file_uploader(key=key).set_value((name, content, "text/csv")).run())


def labelled(widgets, label):
    (found,) = [each for each in widgets if each.label.startswith(label)]
    return found


def words(app):
    return "\n".join(each.value for each in [*app.subheader, *app.caption]).replace("\\", "")


def on_tab(app, name):
    app.session_state["record_tab"] = name
    return settled(app.run())


def names():
    return [each.name for each in all_projects()]


@pytest.fixture
def own(open_page):
    """The record page with a table, its model, a lock and a setting."""
    app = give(open_page("record", data="Your own data"), "record_table", "people.csv", TABLE)
    labelled(app.multiselect, "Locked").set_value(["smoker"])
    labelled(app.number_input, "Least probability").set_value(70)
    return settled(app.run())


def assert_has_rules(app):
    assert labelled(app.multiselect, "Locked").value == ["smoker"]
    assert labelled(app.number_input, "Least probability").value == 70


def test_after_a_restart_the_page_is_as_it_was_with_no_training(own, open_page, monkeypatch):
    restart()
    monkeypatch.setattr(sources, "train", lambda *_, **__: 1 / 0)
    for address in (own.query_params, {}):
        again = settled(open_page("record", **address))
        assert_has_rules(again)
        assert words(again).replace("Using people.csv\n", "") == words(own)
    assert "email person" in words(again).replace("\u2060", "")


def test_another_browser_sees_nothing_at_the_same_address(own, open_page, as_browser):
    as_browser("neighbour")
    other = settled(open_page("record", **own.query_params))
    assert "another browser" in other.warning[0].value
    assert not other.subheader and "people" not in words(other)


def test_looking_at_examples_stores_nothing(open_page):
    app = open_page("record")
    labelled(app.number_input, "Least probability").set_value(70).run()
    on_tab(app, "Batch")
    settled(open_page("record", data="Your own data"))
    assert names() == [] and "project" not in app.query_params


def test_a_look_at_an_example_changes_no_project(own, open_page):
    address = dict(own.query_params)
    on_tab(own.segmented_control(key="record_data").set_value("Diabetes patient").run(), "Batch")
    restart()
    assert open_page("record").segmented_control(key="record_data").value == "Diabetes patient"
    assert_has_rules(settled(open_page("record", project=address["project"])))


def test_rules_stay_when_the_table_gains_a_column_and_the_first_project_stays_too(own):
    give(own, "record_table", "more.csv", TABLE.assign(visits=TABLE.age % 7))
    assert_has_rules(own)
    assert labelled(own.selectbox, "Outcome").value == "outcome"
    assert names() == ["more.csv", "people.csv"]


def test_a_record_stays_when_the_kind_of_model_changes(own):
    labelled(own.segmented_control, "Record").set_value("Upload").run()
    give(own, "record_records", "one.csv", TABLE.head(1))
    labelled(on_tab(own, "Model").radio, "Model to train").set_value("logistic").run()
    assert "Logistic" in words(settled(own)) and "person0" in words(own)


def test_a_batch_is_kept(own, open_page):
    give(on_tab(own, "Batch"), "record_batch", "few.csv", TABLE.head(5))
    settled(labelled(own.button, "Explain").click().run())
    answers = on_tab(own, "Batch").dataframe[0].value
    restart()
    again = on_tab(settled(open_page("record", **own.query_params)), "Batch")
    assert again.dataframe[0].value.equals(answers) and len(answers) == 5 and not again.warning


def test_work_that_a_restart_cut_short_is_offered_again(own, open_page):
    (project,) = all_projects()
    store = ProjectStore(project.browser)
    model = store.file(project.id, "result", "record_model")
    store.put_file(project.id, model._replace(content=None))
    restart()
    again = settled(open_page("record"))
    assert not again.subheader and "stopped before it finished" in words(again)
    assert_has_rules(settled(labelled(again.button, "Start again").click().run()))


def test_a_file_past_the_limit_is_refused_and_the_work_stays(own, monkeypatch):
    monkeypatch.setenv("CFX_MB_PER_BROWSER", "1")
    give(own, "record_table", "large.csv", b"a,b\n" * 300_000)
    assert "limit of 1 MB" in own.error[0].value
    assert "Using people.csv" in words(own) and own.subheader and names() == ["people.csv"]


def test_a_new_project_is_empty_and_stays_so_after_a_reload(own, open_page):
    labelled(own.button, "Start a new project").click().run()
    for app in (own, open_page("record", **own.query_params)):
        assert "Upload a table to begin" in app.info[0].value
    assert names() == ["people.csv"]


def test_a_saved_model_brings_every_setting_and_reset_rules_goes_back_to_them(open_page):
    question = Question("no diabetes", cost="l2", min_probability=0.7, time_limit=3)
    save_bundle(train(TABLE, "outcome", "tree").with_question(question), file := io.BytesIO())
    app = open_page("record", data="Your own data")
    give(app, "record_model_file", "m.cfx", file.getvalue())
    labelled(app.number_input, "Least probability").set_value(55)
    labelled(app.selectbox, "What counts").set_value("count").run()
    labelled(app.button, "Reset rules").click().run()
    assert labelled(app.number_input, "Least probability").value == 70
    assert labelled(app.selectbox, "What counts").value == "l2"
    assert labelled(app.selectbox, "Time limit").value == 3


def test_a_graph_its_model_and_the_cuts_are_kept(open_page, monkeypatch):
    from pages.parts.graph import own_graph

    app = open_page("graph", graph="own")
    nodes = b"id,team,age\nAda,a,30\nBen,a,35\nCy,b,50\nDee,b,61\nEli,b,\n"
    give(app, "graph_nodes", "n.csv", nodes)
    give(app, "graph_edges", "e.csv", b"from,to\nAda,Ben\nBen,Cy\nCy,Dee\nDee,Eli\nEli,Eli\n")
    app.selectbox(key="graph_node").set_value("Ada").run()
    scope = app.session_state["memory_graph_selection"][1].loaded.graph_key
    app.session_state[f"graph_{scope}_by_hand"] = [("Ben", "Cy"), ("Cy", "Dee")]
    labelled(app.run().number_input, "Time limit").set_value(3.0)
    shown = [each.value for each in [*settled(app.run()).subheader, *app.markdown]]
    assert any("Your own changes" in each for each in shown) and names() == ["e.csv"]
    restart()
    monkeypatch.setattr(own_graph, "train_gcn", lambda *_, **__: 1 / 0)
    again = settled(open_page("graph", **app.query_params))
    assert [each.value for each in [*again.subheader, *again.markdown]] == shown
    assert set(words(app).splitlines()) <= set(words(again).splitlines())


def test_two_experiments_are_both_kept_until_reset(open_page, monkeypatch):
    from cfx_core.experiments.examples import stored
    from pages.parts.experiments import datasets

    monkeypatch.setattr(datasets, "run_example", lambda name, *_: stored(name))
    app = open_page("experiments")
    for data in ("diabetes", "cancer"):
        app.selectbox(key="experiments_data").set_value(data).run()
        settled(labelled(app.button, "Run").click().run())
    restart()
    for data in ("diabetes", "cancer"):
        again = settled(open_page("experiments", data=data))
        assert any("Your own run" in each.value for each in again.markdown)
        assert "never go into a link" in words(again) and names() == ["Experiments"]
        labelled(again.button, "Reset").click().run()
        assert any("Stored results" in each.value for each in again.markdown)
    assert names() == []


def test_a_file_of_rules_brings_back_every_setting(own, monkeypatch):
    offered = {}
    monkeypatch.setattr(
        st, "download_button", lambda label, make, *_, **__: offered.update({label: make})
    )
    labelled(own.selectbox, "What counts").set_value("l2").run()
    content = offered["Download rules"]()
    labelled(own.button, "Reset rules").click().run()
    assert labelled(own.number_input, "Least probability").value is None
    give(own, labelled(own.file_uploader, "A file of rules").key, "rules.csv", content)
    assert_has_rules(own)
    assert labelled(own.selectbox, "What counts").value == "l2"


def test_a_typed_ad_is_kept_under_its_whole_headline(open_page):
    app = open_page("ads")
    for typed in ("Walking bo", "Walking boots that last"):
        settled(labelled(app.text_input, "Your headline").set_value(typed).run())
    restart()
    assert labelled(open_page("ads").text_input, "Your headline").value == typed
    assert names() == [typed]


def test_home_renames_and_deletes(own, open_page):
    home = open_page("home")
    labelled(home.button, "Rename").click().run()
    labelled(home.text_input, "Name").set_value("**Clinic**")
    # A browser reruns the dialog alone. Here it must be opened again.
    labelled(home.button, "Rename").click()
    labelled(home.button, "Save the name").click().run()
    assert names() == ["**Clinic**"]
    home.run().button(key=f"home_work_{all_projects()[0].id}_delete").click().run()
    home.button(key=f"home_work_{all_projects()[0].id}_delete").click()
    labelled(home.button, "Delete for good").click().run()
    assert names() == []
    assert "person" not in words(settled(own.run()))
    assert names() == []


def test_files_of_format_1_open_whole_with_no_training(open_page, monkeypatch):
    from pages.parts.graph import own_graph

    monkeypatch.setattr(sources, "train", lambda *_, **__: 1 / 0)
    monkeypatch.setattr(own_graph, "train_gcn", lambda *_, **__: 1 / 0)

    def opened(page):
        content = (FORMAT_1 / f"{page}.cfxproject").read_bytes()
        project = import_project(ProjectStore(browser_id()), content)
        return settled(open_page(page, project=project))

    record = opened("record")
    assert "age from 71 to 60" in words(record) and "at least 70%" in words(record)
    assert labelled(record.multiselect, "Locked").value == ["smoker"]
    assert len(on_tab(record, "Batch").dataframe[0].value) == 5
    assert "[Ada – Ben]" in words(opened("graph"))
    assert labelled(opened("ads").text_input, "Your headline").value == "Walking boots that last"
