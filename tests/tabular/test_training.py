import io
from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest

import cfx_core as cfx
from cfx_core.tabular import usual_target
from cfx_core.tabular.question.aims import likely_wanted
from cfx_core.tabular.reporting import wording
from cfx_core.tabular.training import examples
from cfx_core.tabular.training import train as training


@pytest.mark.parametrize("kind", ["tree", "gbdt", "forest"])
@pytest.mark.parametrize("outcome", ["decision", "housing", "income"])
def test_each_kind_trains_and_can_be_proven_about(loans, kind, outcome):
    bundle = cfx.train(loans, outcome, kind)
    target = {"decision": None, "housing": "own", "income": (85_000, None)}[outcome]
    results = [bundle.explainer.explain(loans.iloc[at], target) for at in range(6)]
    assert {result.status for result in results} - {"already_met"} == {"optimal"}
    assert list(bundle.quality) == (
        ["R²", "mean error"] if outcome == "income" else ["accuracy", "AUC"]
    )


def test_quality_is_measured_on_rows_that_the_model_has_not_seen(loans, lender):
    noise = loans.assign(decision=np.random.default_rng(0).permutation(loans.decision))
    assert cfx.train(noise, "decision").quality["AUC"] < 0.65
    assert lender.quality["AUC"] > 0.9


def test_ids_dates_and_empty_columns_are_left_out_and_real_features_are_not(loans):
    count = np.arange(len(loans))
    table = loans.assign(
        customerID=count * 977,
        line=count[::-1],
        name=[f"case {n}" for n in count],
        opened=pd.date_range("2020-01-01", periods=len(loans)).strftime("%Y-%m-%d"),
        blank=np.nan,
        branch_id=count % 4,
        paid=count**2,
    )
    assert list(cfx.train(table, "decision", "tree").left_out) == [
        "customerID",
        "line",
        "name",
        "opened",
        "blank",
    ]


def test_empty_cells_rows_without_an_outcome_and_a_class_of_one(loans):
    table = loans.assign(decision=(loans.decision == "granted").astype(float))
    table.loc[:9, "decision"], table.loc[10, "decision"] = np.nan, 2
    table.loc[5:40, ["debt", "housing"]] = np.nan
    explainer = cfx.train(table, "Decision").explainer
    assert list(map(str, explainer.classes)) == ["0", "1", "2"]
    assert explainer.explain(table.iloc[20], 1 - explainer.predict(table.iloc[20]).outcome).tweaks


def test_cross_validation_picks_the_best_and_can_be_cancelled(loans, monkeypatch):
    monkeypatch.setattr(training, "TREES", 4)
    steps = []
    bundle = cfx.train(loans, "decision", "best", progress=lambda _, doing: steps.append(doing))
    assert len(bundle.trials) == 9
    assert bundle.description == max(bundle.trials, key=bundle.trials.get)
    assert sum(step.startswith("Fold 10 of 10") for step in steps) == 9

    def cancel(share, doing):
        raise CancelledError

    with pytest.raises(CancelledError):
        cfx.train(loans, "decision", "best", progress=cancel)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="decision"), "no column 'decision'"),
        (lambda table: table.assign(decision="granted"), "'granted' in every row"),
        (lambda table: table.head(4), "Only 4 rows"),
        (lambda table: table[["decision"]], "no column besides"),
        (lambda table: table.assign(decision=range(len(table))), "cannot be the outcome"),
        (
            lambda table: table.assign(debt=table.debt.replace(table.debt.max(), np.inf)),
            "'debt' holds a number that is infinite",
        ),
    ],
)
def test_tables_that_teach_nothing_name_the_cause(loans, change, message):
    with pytest.raises(cfx.InputError, match=message):
        cfx.train(change(loans), "decision")


@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_groups_in_a_file_are_one_feature_by_default(loans, drop_first):
    flags = {"has_pet": loans.index == 3, "has_boat": loans.index == 4}  # apart only by chance
    table = pd.get_dummies(loans, columns=["housing"], drop_first=drop_first).assign(**flags)
    bundle = cfx.train(cfx.read_table(io.StringIO(table.to_csv(index=False))), "decision", "tree")
    assert list(bundle.schema.one_hot) == ["housing"]
    assert bundle.explainer.explain(table.iloc[0]).status == "optimal"


@pytest.mark.parametrize(
    ("classes", "outcome", "wanted"),
    [
        (["approved", "rejected"], "decision", "approved"),
        (["ham", "spam"], "label", "ham"),
        (["not paid", "paid", "partly"], "status", "paid"),
        ([0, 1], "churn", 0),
        ([0, 1], "purchase", 1),
        (["No", "Yes"], "Attrition", "No"),
        *[([0, 1], name, 0) for name in ("two_year_recid", "defaulted", "isFraud", "HeartDisease")],
        ([False, True], "not.fully.paid", False),
        ([0, 1], "disease_free", 1),
        (["churned", "stayed"], "status", "stayed"),
        *[([0, 1], name, None) for name in ("y", "paid_late", "default_or_not", None)],
        ([1, 2], "survived", None),
        (["<=50K", ">50K"], "income", None),
        (["high", "low", "failed"], "grade", None),
        ([], "price", None),
    ],
)
def test_the_aim_is_a_clearly_good_outcome_or_none(classes, outcome, wanted):
    assert likely_wanted(classes, outcome) == wanted


def test_a_batch_never_aims_at_the_harm_and_asks_where_that_is_unclear(loans):
    table = loans.assign(decision=(loans.decision == "refused").astype(int))
    bundle = cfx.train(table.rename(columns={"decision": "Churned"}), "Churned", "tree")
    loyal = bundle.features[bundle.model.predict(bundle.features) == 0].head(3)
    assert cfx.explain_batch(bundle.explainer, loyal).counts() == {"already_met": 3}
    assert bundle.explainer.explain(loyal.iloc[0]).target == 1
    with pytest.raises(cfx.InputError, match="Say which outcome is wanted"):
        cfx.explain_batch(cfx.train(table, "decision", "tree").explainer, loyal)


def test_a_few_whole_values_can_be_predicted_as_an_amount(loans):
    table = loans.assign(decision=loans.income // 25_000)
    assert len(cfx.train(table, "decision", "tree").explainer.classes) == 5
    bundle = cfx.train(table, "decision", "tree", as_number=True)
    result = bundle.explainer.explain(table.loc[table.decision.idxmin()], (2.5, None))
    assert 74_000 < result.tweaks[0].record["income"] <= 75_000 and usual_target(bundle) is None
    with pytest.raises(cfx.InputError, match="does not hold numbers"):
        cfx.train(loans, "decision", as_number=True)


def test_the_patient_gets_the_talks_advice():
    bundle = examples.diabetes()
    result = bundle.explainer.explain(examples.PATIENT, rules=bundle.rules)
    assert bundle.is_synthetic and result.status == "optimal"
    assert wording.sentence(result, bundle.outcome) == (
        "Raise exercise level from Low to Medium and lower fat level from High to Average, "
        "and the model predicts “no diabetes”."
    )


@pytest.mark.parametrize("kind", ["logistic", "svm", "network"])
def test_models_without_trees_learn_classes_and_numbers_despite_empty_cells(loans, kind):
    table = loans.assign(rate=loans.rate.mask(loans.index % 7 == 0))
    classifier = cfx.train(table, "decision", kind)
    assert classifier.quality["AUC"] > 0.95
    assert classifier.explainer.methods[0] == ("exact" if kind == "logistic" else "search")
    assert pd.isna(classifier.explainer.explain(table.iloc[0]).tweaks[0].record["rate"])
    regressor = cfx.train(table.assign(decision=table.income - 2.5 * table.debt), "decision", kind)
    assert regressor.quality["R²"] > 0.9


def test_an_svm_with_a_class_too_rare_for_probabilities_gives_classes(loans):
    bundle = cfx.train(loans.assign(decision=["odd", *loans.decision[1:]]), "decision", "svm")
    assert "odd" in bundle.explainer.classes and not bundle.explainer.has_probabilities
    assert list(bundle.quality) == ["accuracy"]


def test_columns_that_leak_the_outcome_or_say_nothing_are_left_out():
    table = examples.synthetic_patients(100).sort_values("outcome")
    extras = {
        "case number": 1000 + 7 * np.arange(100),  # sorted by outcome, and so it predicts it
        "group_id": table.outcome.factorize()[0] + 5,
        "remarks": "checked",
        "seen twice": ["x", None] * 50,
    }
    assert cfx.train(table.assign(**extras), "outcome", "tree").left_out == {
        "case number": "it looks like an id",
        "group_id": "it gives the outcome away",
        "remarks": "it is the same in every row",
    }
