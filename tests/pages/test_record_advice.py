"""What the record page proposes, asks and warns of."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfx_core.status import TIMED_OUT
from cfx_core.tabular import TabularExplainer
from cfx_core.text import capital
from tests.pages.actions import labelled, sentence
from tests.pages.test_record import finish, on_tab


def locks(app):
    return set(labelled(app.multiselect, "Locked").value)


def until(app, words):
    """Run again until background work has put `words` on the page."""
    deadline = time.monotonic() + 60
    while words not in on_tab(app, "Options") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert words in on_tab(app, "Options")
    return app


@pytest.fixture
def loans():
    """Synthetic. A man needs an income of 40 and a woman 60. The first row is a woman with 50."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "loan_id": [f"L{at}" for at in range(200)],
            "sex": ["female", *random.choice(["female", "male"], 199)],
            "income": [50, *random.integers(20, 90, 199)],
            "home": random.choice(["own", "rent"], 200),
        }
    )
    is_granted = table.income >= np.where(table.sex == "male", 40, 60)
    return table.assign(outcome=np.where(is_granted, "granted", "refused"))


@pytest.fixture
def open_own(open_page):
    """Trains one small tree, which is quick."""

    def run(table):
        app = open_page("record", data="Your own data")
        app.session_state["record_own_model"] = "tree"
        content = table.to_csv(index=False).encode()
        app.file_uploader(key="record_table").set_value(("t.csv", content, "text/csv"))
        return finish(app.run())

    return run


def test_a_trait_is_locked_with_its_reason_and_one_click_undoes_that(open_own, loans):
    app = open_own(loans)
    text = on_tab(app, "Options")
    assert locks(app) == {"sex"} and "loan_id L0" in text
    assert "If sex were male instead of female" in text
    labelled(app.checkbox, "sex is locked**: it is a personal trait").uncheck().run()
    assert locks(app) == set() and "If sex were" not in on_tab(app, "Options")
    labelled(app.checkbox, "sex is locked").check().run()
    assert locks(app) == {"sex"}


def test_a_row_is_picked_by_its_number_in_the_file(open_own, loans):
    app = open_own(loans)
    labelled(app.number_input, "Row (2 to 201)").set_value(18).run()
    assert "loan_id L16" in on_tab(app, "Options")


def test_a_proposed_total_can_be_undone_and_put_back(open_own, loans):
    extra = np.arange(200) * 7 % 31
    app = open_own(
        loans.assign(extra=extra, total=loans.income + extra)[
            ["income", "extra", "total", "outcome"]
        ]
    )
    labelled(app.segmented_control, "Record").set_value("Type values").run()

    def typed():
        return {each.label for each in app.number_input} & {"income", "extra", "total"}

    assert len(typed()) == 2
    app.checkbox[0].uncheck().run()
    assert len(typed()) == 3 and sentence(app)
    app.checkbox[0].check().run()
    assert len(typed()) == 2 and sentence(app)


def test_an_unclear_outcome_is_asked_for_and_may_be_a_number(open_own, loans):
    app = open_own(loans.assign(outcome=loans.income // 25))
    assert sentence(app) == "What should the model predict for outcome?"
    assert "the model predicts “3”" in sentence(labelled(app.button, "“3”").click().run())
    finish(labelled(app.checkbox, "Predict it as a number").check().run())
    assert "at least 2.5" in sentence(labelled(app.number_input, "at least").set_value(2.5).run())


def test_a_left_out_column_can_be_kept(open_own, loans):
    app = open_own(loans.assign(note=loans.outcome.str.upper())[["income", "note", "outcome"]])
    assert "Left out of the model" in on_tab(app, "Options")
    labelled(app.multiselect, "Learn from these").set_value(["note"]).run()
    assert "Left out of the model" not in on_tab(app, "Options")


def test_a_batch_names_its_records_and_compares_groups(open_own, loans):
    app = open_own(loans.head(60))
    on_tab(app, "Batch")
    labelled(app.button, "Explain the first").click()
    assert "Aim: the model predicts “granted”" in on_tab(app, "Batch")
    answers = app.dataframe[0].value
    assert set(answers["loan_id"]) == set(loans.loan_id.head(60))
    assert answers["Cost"].dropna().is_monotonic_increasing  # as numbers, so that they sort
    assert answers["Before"].min() < 50 < answers["After"].max() <= 100
    labelled(app.selectbox, "Compare groups by").set_value("sex")
    assert "Of those who need a change" in on_tab(app, "Batch")
    assert list(app.dataframe[1].value["Records"]) == list(loans.head(60).groupby("sex").size())


def test_relaxing_a_set_of_rules_gives_the_promised_answer(open_page):
    rules = {"change.exercise level": "locked", "change.fat level": "locked"}
    app = open_page("record", max_changes="2", probability="70", **rules)
    text = on_tab(app, "Options")
    assert sentence(app).startswith("No change that the rules allow")
    promised = text.split("**, then ")[1].split(".\n")[0]
    assert sentence(app.button(key="record_relax_0").click().run()).startswith(capital(promised))


def test_unlock_does_not_bring_back_a_direction_that_blocks_its_answer(open_page):
    values = {"value.exercise level": "Medium", "value.fat level": "Average"}
    app = open_page("record", want="diabetes", **values)
    locked = labelled(app.multiselect, "Locked")
    finish(locked.set_value([*locked.value, "exercise level"]).run())
    assert "**Unlock exercise level**" in on_tab(app, "Options")
    assert sentence(labelled(app.button, "Unlock").click().run()).startswith("Lower exercise level")


def test_categories_are_offered_for_one_feature_at_a_time(open_page):
    app = open_page("record")
    labelled(app.selectbox, "Feature").set_value("fat level").run()
    allowed = labelled(app.multiselect, "Allowed categories")
    assert allowed.options == ["Low", "Average", "High"]
    assert "fat level from High to Low" in sentence(allowed.set_value(["Low"]).run())


def test_odd_and_forbidden_values_are_remarked_on(open_page):
    app = open_page("record", **{"value.age": "-45"})
    assert "far outside the training data in age" in on_tab(app, "Options")
    on_tab(app, "Compare", record_diabetes_view="Try your own values")
    assert not app.warning
    app.number_input(key="record_diabetes_tried_value.age").set_value(30)
    on_tab(app, "Compare")
    assert "age is locked" in app.warning[0].value


def test_classes_that_differ_only_in_case_are_told_apart(open_own, loans):
    grades = np.where(loans.income >= 45, "AA", "aa")
    grades[0] = "aa"
    others = loans.head(1).loc[[0] * 5].assign(outcome="AA")
    app = open_own(pd.concat([loans.assign(outcome=grades), others])[["income", "outcome"]])
    labelled(app.selectbox, "Wanted outcome").set_value("aa").run()
    labelled(app.number_input, "Row").set_value(2)
    assert "The data says “aa”, but the model predicts “AA”" in on_tab(app, "Options")


def test_a_search_that_the_clock_ended_says_so_and_can_be_repeated(open_page, monkeypatch):
    ask = TabularExplainer.ask
    with monkeypatch.context() as patch:
        patch.setattr(TabularExplainer, "ask", lambda *all: replace(ask(*all), timed_out=True))
        app = open_page("record")
        assert on_tab(app, "Options").count(TIMED_OUT) == 1
        assert on_tab(app, "Compare").count(TIMED_OUT) == 2
    app.button(key="job_record_answer_again").click().run()
    assert TIMED_OUT not in on_tab(app, "Compare")


def test_a_wide_table_draws_few_fields_and_any_can_be_found_and_typed_over(open_own):
    random = np.random.default_rng(0)
    genes = pd.DataFrame(random.integers(0, 100, (60, 240))).add_prefix("gene ")
    app = open_own(genes.assign(outcome=np.where(genes["gene 239"] > 50, "good", "bad")))
    labelled(app.get("button_group"), "Record").set_value("Type values").run()

    def fields():
        return {each.label: each for each in app.number_input if each.label.startswith("gene")}

    assert len(fields()) == 30 and "Raise gene 239" in sentence(app)
    assert any("And 39 unchanged features" in each.proto.body for each in app.get("html"))
    labelled(app.text_input, "Find a feature").set_value("GENE 239").run()
    fields()["gene 239"].set_value(99).run()
    labelled(app.text_input, "Find a feature").set_value("gene 100").run()
    assert list(fields()) == ["gene 100", "gene 239"] and "already predicts" in sentence(app)
    app.button(key="links_record_reset").click().run()
    assert "Raise gene 239" in sentence(app)


class TestWithBackgroundWork:
    @pytest.fixture
    def no_unasked_work(self):
        """Let it run."""

    def test_what_can_change_is_asked_once(self, open_own, loans):
        app = until(open_own(loans), "Which of these can be changed?")
        labelled(app.checkbox, "income").uncheck().run()
        assert locks(app) == {"sex", "income"}
        labelled(app.button, "Done").click().run()
        assert "Which of these" not in on_tab(app, "Options") and "income" in locks(app)

    def test_the_holds_count_arrives_and_a_click_gives_the_sturdy_answer(self, open_own, loans):
        app = until(open_own(loans), "of 10 retrained models")
        labelled(app.toggle, "Sturdy answer").set_value(True).run()
        until(app, "No smaller sturdy change exists")
        assert "Holds in 10 of 10" in on_tab(app, "Options")
        for view in ("Alternatives", "The talk's method"):
            on_tab(app, "Compare")
            on_tab(app, "Compare", **{app.pills[0].key: view})

    def test_every_method_and_every_row_of_a_batch_has_its_count(
        self, open_own, loans, monkeypatch
    ):
        monkeypatch.setattr("pages.parts.record.compare_tab.trained_explainer", lambda *_: None)
        app = until(open_own(loans.head(60)), "of 10 retrained models")
        on_tab(app, "Compare")
        cards = on_tab(app, "Compare", **{app.pills[0].key: "All methods"})
        assert cards.count("of 10 retrained models") == 1 + cards.count("**Cost") > 2
        on_tab(app, "Batch")
        labelled(app.button, "Explain the first").click()
        on_tab(finish(app, record_tab="Batch"), "Batch")
        assert 0 < app.dataframe[0].value["Holds in"].max() <= 10
