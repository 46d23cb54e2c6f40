import pandas as pd
import pytest
import skops.io
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cfx_core.tabular.training.examples import breast_cancer, synthetic_patients
from tests.pages.actions import sentence
from tests.pages.waiting import settled
from tests.tabular.conftest import short_training  # noqa: F401


def finish(app, **settings):
    """Run again once the visitor's jobs are done, as the progress bar does in a browser."""
    for _ in range(2):
        settled(app)
        for key, value in settings.items():
            app.session_state[key] = value
        app.run()
    assert not app.exception
    return app


def on_tab(app, name, **settings):
    assert not finish(app, record_tab=name, **settings).error
    return "\n".join(each.value for each in [*app.markdown, *app.caption]).replace("\\", "")


def own_data(open_page, table):
    app = open_page("record", data="Your own data")
    app.file_uploader(key="record_table").set_value(
        ("t.csv", table.to_csv(index=False).encode(), "text/csv")
    )
    return finish(app.run())


def test_typed_values_and_settings_change_the_answer(open_page):
    app = open_page("record")
    app.selectbox(key="record_diabetes_typed_category_value.fat level").set_value("Low").run()
    assert "fat level" not in sentence(app)
    app.number_input(key="record_diabetes_probability").set_value(90).run()
    assert "at least 90%" in sentence(app)
    app.selectbox(key="record_diabetes_want").set_value("diabetes")
    app.number_input(key="record_diabetes_probability").set_value(None).run()
    assert sentence(app) == "The model already predicts “diabetes”."


def test_a_row_that_the_model_gets_wrong_shows_both(open_page):
    bundle = breast_cancer()
    wrong = (bundle.model.predict(bundle.features) == "malignant") & (
        bundle.table.diagnosis == "benign"
    )
    app = open_page("record", data="Breast cancer")
    app.number_input(key="record_breast_cancer_569_row_in_file").set_value(
        int(wrong.idxmax()) + 2
    ).run()
    assert sentence(app).endswith("the model predicts “benign”.")
    assert "The data says “benign”, but the model predicts “malignant”" in on_tab(app, "Options")


@pytest.mark.parametrize(
    ("view", "words"),
    [
        ("Alternatives", "More typical than"),
        ("Effort and probability", "Hover to see each change"),
        ("The talk's method", "Works, but a smaller change may exist"),
        ("Try your own values", "the model predicts **“no diabetes”**"),
    ],
)
def test_each_comparison(open_page, view, words):
    app = open_page("record")
    assert not [key for key in app.session_state.to_dict() if key.startswith("job_")]
    assert words in on_tab(app, "Compare", record_diabetes_view=view)


def test_another_kind_of_model(open_page):
    app = open_page("record")
    assert "Decision tree (depth 6)" in on_tab(app, "Model", record_model="tree")


def test_a_model_without_trees_answers_and_says_what_does_not_apply(open_page):
    app = open_page("record")
    assert "none is proven smallest" in on_tab(app, "Model", record_model="svm")
    assert sentence(app).endswith("the model predicts “no diabetes”.")
    assert "More typical than" in on_tab(app, "Compare")
    assert "Hover" in on_tab(app, "Compare", record_diabetes_view="Effort and probability")
    on_tab(app, "Compare", record_diabetes_view="The talk's method")
    assert "no trees" in app.info[0].value


@pytest.mark.usefixtures("short_training")
def test_an_uploaded_svm_that_gives_only_classes(open_page):
    table = synthetic_patients(60)[["age", "sugary drinks a week", "outcome"]]
    table = table.rename(columns={"age": "waist"})  # an age would be locked
    model = make_pipeline(StandardScaler(), SVC()).fit(table.iloc[:, :2], table.outcome)
    app = own_data(open_page, table)
    app.file_uploader(key="record_model_file").set_value(
        ("m.skops", skops.io.dumps(model), "application/zip")
    )
    assert "gives only a class" in on_tab(app.run(), "Options")
    assert sentence(app).endswith("the model predicts “no diabetes”.")
    on_tab(app, "Compare")
    view = app.pills[0].key
    assert on_tab(app, "Compare", **{view: "All methods"}).count("· predicts “no diabetes”") == 3
    assert "no probability to aim for" in on_tab(app, "Compare", **{view: "Effort and probability"})
    on_tab(app, "Batch")
    (start,) = [each for each in app.button if each.label.startswith("Explain")]
    start.click()
    on_tab(app, "Batch")
    assert set(app.dataframe[0].value["After"]) == {"“no diabetes”"}


def test_a_number_as_the_outcome(open_page):
    table = synthetic_patients(300).drop(columns="outcome")
    table = table.rename(columns={"age": "waist"})  # an age would be locked
    app = own_data(
        open_page, table.assign(premium=table.waist * 3.5 + 40 * (table.smoker == "Yes"))
    )
    assert sentence(app) == "What should the model predict for premium?"
    app.button(key="record_offer_0").click().run()
    assert "the model predicts premium at least" in sentence(app)
    at_least, at_most = [each for each in app.number_input if each.label.startswith("Wanted")]
    at_least.set_value(None)
    assert "premium at most 90" in sentence(at_most.set_value(90).run())
    assert "· predicts " in on_tab(app, "Compare")


def test_a_suggested_group_is_one_feature_until_it_is_turned_down(open_page):
    table = synthetic_patients(300)
    features = pd.get_dummies(table.drop(columns="outcome"), columns=["fat level"], dtype=int)
    app = own_data(open_page, features.assign(outcome=table.outcome))

    def features():
        (locks,) = [each for each in app.multiselect if each.label == "Locked"]
        return set(locks.options) & {"fat level", "fat level High"}

    assert features() == {"fat level"}
    on_tab(app, "Model")
    (groups,) = [each for each in app.multiselect if "one-hot" in each.label]
    assert sentence(groups.set_value([]).run())
    assert features() == {"fat level High"}


def test_a_table_with_one_outcome_says_so_and_keeps_the_choice_of_column(open_page):
    app = own_data(open_page, synthetic_patients(50).assign(outcome="same"))
    assert "in every row" in app.error[0].value
    finish(app.selectbox[0].set_value("smoker").run())
    (wanted,) = [each for each in app.selectbox if each.label == "Wanted outcome"]
    assert wanted.value is None and sentence(wanted.set_value("No").run())
