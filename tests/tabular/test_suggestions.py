"""What CFX assumes about a table by default, judged by its answers. All tables are synthetic."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import cfx_core as cfx
from cfx_core.tabular import adopt

ROWS = 400


@pytest.fixture
def random():
    return np.random.default_rng(0)


def trained(columns, merit, **options):
    """A tree that grants the better half."""
    decision = np.where(merit > np.median(merit), "granted", "refused")
    return cfx.train(pd.DataFrame(columns).assign(decision=decision), "decision", "tree", **options)


def answers(bundle, count=12):
    """The first refused records that have an answer: before, and after."""
    lacking = bundle.explainer.rows_lacking(bundle.table, "granted")[:count]
    results = [
        bundle.explainer.explain(bundle.table.iloc[at], "granted", rules=bundle.rules)
        for at in lacking
    ]
    pairs = [(each.record, each.tweaks[0].record) for each in results if each.tweaks]
    assert len(pairs) >= count / 3
    return [pd.DataFrame(list(side)).infer_objects() for side in zip(*pairs, strict=True)]


def undone(bundle, key):
    (suggestion,) = [each for each in bundle.suggestions if each.key == key]
    rules, schema = suggestion.undo(bundle.rules, bundle.schema)
    return bundle.with_schema(schema).with_rules(rules)


def keys(columns, outcomes=None):
    return [each.key for each in cfx.suggest_rules(pd.DataFrame(columns), outcomes).suggestions]


def test_no_answer_changes_a_personal_trait_until_it_is_unlocked(random):
    role, hours = (
        random.choice(["Husband", "Wife", "Unmarried"], ROWS),
        random.integers(0, 60, ROWS),
    )
    columns = {"relationship": role, "hours": hours}
    bundle = trained(columns, hours + 25 * (role == "Husband"))
    before, after = answers(bundle)
    assert before.relationship.equals(after.relationship)
    unlocked = undone(bundle, "personal:relationship")
    assert list(unlocked.schema.personal) == ["relationship"]
    before, after = answers(unlocked)
    assert not before.relationship.equals(after.relationship)
    assert not trained(columns, hours, suggest=False).rules.locked


ADULTS, FLAG = range(18, 80), [0, 1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[(name, ADULTS) for name in ("Age", "customerAge", "DrivAge", "age_at_entry", "AGEGROUP")],
        *[(name, FLAG) for name in ("is_male", "SEX", "Married", "hasDisability", "race_White")],
        *[(name, "ab") for name in ("personal_status_sex", "foreign_worker", "native-country")],
        *[(name, range(1950, 2000)) for name in ("birthYear", "year_of_birth", "birthyear")],
        ("age", [*ADULTS, *[999] * 9]),
        ("relationship_Husband", FLAG),
        ("title", ["Mr.", "Mrs.", "Dr."]),
        ("v1", ["M", "F"]),
        ("v2", ["Muslim", "Christian", "None"]),
        ("v3", ["Caucasian", "African-American"]),
    ],
)
def test_personal_traits_are_known_by_name_or_values(name, values):
    assert cfx.suggest_rules(pd.DataFrame({name: list(values)})).rules.locked == (name,)


@pytest.mark.parametrize(
    "columns",
    [
        *[{name: ADULTS} for name in ("average_usage", "page_age_days", "account_age", "trace_id")],
        *[{name: ADULTS} for name in ("language_level", "building_age", "race_time", "mileage")],
        *[{name: ADULTS} for name in ("birth_weight", "gender_pay_gap", "height", "Essex")],
        {"age": range(60), "bedrooms": [2, 3] * 30},
        {"age": range(1, 365)},
        {"alerts_disabled": FLAG},
        {"origin": ["JFK", "LHR"], "room": ["single", "double"], "paint": ["white", "black"]},
        {"size": ["S", "M", "L"], "title": ["Clerk", "Nurse", "Cook"]},
    ],
)
def test_columns_that_only_look_personal_are_left_alone(columns):
    assert keys(columns) == []


def test_a_one_hot_group_of_a_trait_is_locked_whole():
    table = pd.get_dummies(pd.DataFrame({"status": ["married", "single", "divorced"] * 10}))
    assert cfx.suggest_rules(table).rules.locked == ("status",)


def test_a_total_stays_the_sum_of_its_parts(random):
    ground, upper, attic = random.integers(0, 90, (3, ROWS))
    area = ground + upper + attic
    bundle = trained({"living area": area, "ground": ground, "upper": upper, "attic": attic}, area)
    assert [each.words for each in bundle.suggestions] == ["living area = ground + upper + attic"]
    _, after = answers(bundle)
    assert (after["living area"] == after.ground + after.upper + after.attic).all()
    _, after = answers(undone(bundle, "formula:living area"))
    assert (after["living area"] != after.ground + after.upper + after.attic).any()


def test_a_rounded_per_cent_follows_its_parts(random):
    income, debt = random.integers(20, 99, ROWS) * 100, random.integers(1, 60, ROWS) * 100
    burden = (100 * debt / income).round(1)
    _, after = answers(trained({"burden": burden, "debt": debt, "income": income}, -burden))
    assert after.burden.tolist() == pytest.approx((100 * after.debt / after.income).round(1))


def test_each_kind_of_formula_is_found_once_and_the_right_way_round(random):
    price, count = random.integers(100, 900, ROWS) / 100, random.integers(1, 20, ROWS)
    cost, kilos, metres = (
        random.integers(1, 50, ROWS),
        *random.uniform([50, 1], [99, 2], (ROWS, 2)).T,
    )
    table = pd.DataFrame({"profit": 0, "sales": price * count, "price": price, "count": count})
    table = table.assign(profit=table.sales - cost, cost=cost, kg=kilos.round(), m=metres.round(2))
    table = table.assign(bmi=(table.kg / table.m**2).round(1))
    table.loc[:20, ["cost", "profit"]] = np.nan
    assert list(cfx.suggest_rules(table).schema.derived.items()) == [
        ("sales", "round(price * count, 2)"),
        ("bmi", "round(kg / m ** 2, 1)"),
        ("profit", "round(sales - cost, 2)"),
    ]


def test_no_formula_moves_a_personal_trait(random):
    school, work = random.integers(16, 28, ROWS), random.integers(0, 40, ROWS)
    before, after = answers(trained({"school": school, "work": work, "age": school + work}, school))
    assert before.age.equals(after.age) and (after.age == after.school + after.work).all()


def test_a_column_stays_at_most_another_and_implied_pairs_are_not_listed(random):
    worked = random.integers(0, 40, ROWS)
    at_firm = random.integers(0, worked + 1)
    in_role = random.integers(0, at_firm + 1)
    bundle = trained(
        {"worked": worked, "at_firm": at_firm, "in_role": in_role}, at_firm - worked / 9
    )
    assert bundle.rules.at_most == (("at_firm", "worked"), ("in_role", "at_firm"))
    _, after = answers(bundle, 30)
    assert (after.at_firm <= after.worked).all()
    _, after = answers(undone(bundle, "at_most:at_firm:worked"), 30)
    assert (after.at_firm > after.worked).any()


def test_accidents_of_scale_and_of_few_rows_are_no_ties(random):
    size = random.uniform(10, 100, ROWS)
    assert keys({"rooms": size // 20, "size": size.round(), "lot": size + 30 + size % 7}) == []
    words = np.where(size < 20, 0, size)
    alike = {"any": np.sign(words), "words": words, "kept": words * random.uniform(0.8, 1.2, ROWS)}
    assert keys(alike) == []
    assert keys(random.integers(0, 4, (20, 60))) == []
    assert keys(random.poisson(0.05, (ROWS, 60)) / 10) == []


def test_one_exception_in_a_long_table_rules_a_tie_out(random):
    a, b = random.integers(0, 50, (2, 30_000))
    table = pd.DataFrame(
        {"a": a, "b": b, "total": a + b, "area": a * b, "c": np.minimum(a, b // 2)}
    )
    assert {"formula:total", "formula:area", "at_most:c:a"} <= set(keys(table))
    table.loc[7, ["total", "area", "c"]] = [-1, 5000, 70]
    assert keys(table) == []


def test_no_answer_leaves_a_code_or_lands_beside_it(random):
    days = np.where(random.random(ROWS) < 0.4, 999, random.integers(0, 21, ROWS))
    late = np.where(random.random(ROWS) < 0.2, random.choice([-7, -8, -9], ROWS), days % 7 + 1)
    calls = random.integers(0, 30, ROWS)
    bundle = trained({"days": days, "late": late, "calls": calls}, calls - days / 99 - late)
    assert bundle.schema.codes == {"days": [999], "late": [-9, -8, -7]}
    before, after = answers(bundle, 30)
    assert (after.days == 999).equals(before.days == 999)
    assert after.days[after.days != 999].max() <= 20
    assert after.late.clip(upper=0).equals(before.late.clip(upper=0))


@pytest.mark.parametrize(
    "values",
    [[950, 999, 999, 1010, 1040], [*range(100)], [*range(-3, 30)] * 3, [9, 19, 29, 49, 99] * 3],
)
def test_real_amounts_are_no_codes(values):
    assert keys({"amount": values}) == []


@pytest.mark.parametrize(
    "bands",
    [
        ["95-99", "660-664", "665-669", "1000-1004"],
        ["<5", "5 to 9", "10+"],
        ["[-5, 0)", "[0, 18)", "[18, 25)", "[100, inf)"],
        ["under $5,000", "$5k-$10k", "10-20k", "over $1m"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["unknown", "0–9", "10 or more"],
    ],
)
def test_bands_are_put_in_order(bands):
    assert cfx.suggest_rules(pd.DataFrame({"x": bands[::-1]})).schema.ordered == {"x": bands}


@pytest.mark.parametrize(
    "levels",
    [["2020-01", "2020-02"], ["type 1", "type 2"], ["1-5", "2-9"], ["1-5 days", "6-9 years"]],
)
def test_other_numbered_levels_are_no_bands(levels):
    assert keys({"x": levels}) == []


def test_a_model_learns_bands_in_order_and_answers_go_the_right_way(random):
    bands, rank = np.array([f"{low}-{low + 4}" for low in range(80, 130, 5)]), np.arange(ROWS) % 10
    score = pd.Series(bands[rank]).mask(np.arange(ROWS) == 399)
    bundle = trained({"score": score}, rank)
    assert bundle.model[-1].get_n_leaves() <= 3
    assert set(answers(bundle)[1].score) == {"105-109"}


def test_no_answer_changes_to_or_from_a_level_that_is_no_band(random):
    rank, calls = random.integers(0, 4, ROWS), random.integers(0, 30, ROWS)
    debt = np.array(["unknown", "<5", "5-9", "10+"])[rank]
    before, after = answers(trained({"debt": debt, "calls": calls}, calls - 6 * rank), 60)
    assert (before.debt == "unknown").any() and not before.debt.equals(after.debt)
    assert (after.debt == "unknown").equals(before.debt == "unknown")


def test_a_near_copy_of_the_outcome_is_left_out_or_locked(loans, random):
    is_granted = (loans.decision == "granted") ^ (random.random(len(loans)) < 0.03)
    table = loans.drop(columns="housing").assign(letter=is_granted.astype(int))
    assert "gives the outcome away" in cfx.train(table, "decision", "tree").left_out["letter"]
    kept = cfx.train(table, "decision", "tree", keep=["letter"])
    outside = DecisionTreeClassifier(random_state=0).fit(kept.features, table.decision)
    bundle = adopt(outside, table, "decision")
    assert kept.rules.locked == bundle.rules.locked == ("letter",)
    before, after = answers(bundle)
    assert before.letter.equals(after.letter)


def test_a_strong_measurement_and_a_rare_outcome_make_no_copies(random):
    length, is_rare = random.integers(10, 60, 2000) / 10, random.random(2000) < 0.02
    assert keys({"petal": length}, length > 3) == []
    assert (
        keys({"flag": random.random(2000) < 0.005, "weak": is_rare & (length > 4)}, is_rare) == []
    )
    assert keys({"why": np.where(is_rare, length, np.nan)}, is_rare) == ["leak:why"]


def test_near_ids_are_left_out_and_a_new_rare_value_is_answered(loans):
    serial = np.arange(len(loans)) * 3 // 4
    agents = [f"agent {min(at, 30) if at < 40 else at % 5}" for at in range(len(loans))]
    extras = {"booking": [f"B{n}" for n in serial], "ticket_no": 7000 + 3 * serial, "agent": agents}
    bundle = cfx.train(loans.assign(**extras), "decision", "tree")
    assert list(bundle.left_out) == ["booking", "ticket_no"]
    record = bundle.table.iloc[0].to_dict() | {"booking": "C1", "agent": "newcomer"}
    assert bundle.explainer.explain(record).tweaks[0].record["agent"] == "newcomer"
    with pytest.raises(cfx.InputError, match="never seen"):
        bundle.explainer.explain(record | {"housing": "rnet"})

    table = bundle.table[["income", "agent", "decision"]]
    for on_unknown, open_ended in {"ignore": ["agent"], "error": []}.items():
        encoder = OneHotEncoder(handle_unknown=on_unknown)
        columns = make_column_transformer((encoder, ["agent"]), remainder="passthrough")
        model = make_pipeline(columns, DecisionTreeClassifier(max_depth=3))
        model.fit(table.iloc[:, :2], table.decision)
        assert list(adopt(model, table, "decision").schema.open_ended) == open_ended


def test_each_suggestion_is_undone_alone_and_survives_saving(random):
    a, b, c = random.integers(1, 50, (3, ROWS))
    columns = {"total": a * b + c, "area": a * b, "a": a, "b": b, "c": c, "sex": a % 2}
    columns |= {"low": random.integers(0, a + 1), "days": np.where(b > 40, 999, c % 9)}
    file = io.BytesIO()
    original = trained(columns | {"band": random.choice(["<5", "5-9", "10+"], ROWS)}, a * b + c)
    cfx.save_bundle(original, file)
    bundle = cfx.load_bundle(io.BytesIO(file.getvalue()))
    suggestions = bundle.suggestions
    assert [each.key for each in suggestions] == [each.key for each in original.suggestions]
    assert {each.kind for each in suggestions} == {
        "personal",
        "formula",
        "at_most",
        "codes",
        "bands",
    }
    for suggestion in suggestions:
        without = suggestion.undo(bundle.rules, bundle.schema)
        assert [each for each in suggestions if not each.is_in(*without)] == [suggestion]
        rules, schema = suggestion.apply(*without)
        assert suggestion.is_in(rules, schema) and list(schema.derived) == ["area", "total"]
    assert answers(bundle, 3)[1].equals(answers(original, 3)[1])


def test_a_bundles_explainer_keeps_its_rules_unless_it_is_given_others():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"sex": random.choice(["F", "M"], 300), "pay": random.integers(1, 99, 300)}
    )
    bundle = cfx.train(
        table.assign(hired=table.pay + 80 * (table.sex == "M") > 90), "hired", "tree"
    )
    record = {"sex": "F", "pay": 30}

    def changed(result):
        return [change.feature for change in result.tweaks[0].changes]

    (in_batch,) = cfx.explain_batch(bundle.explainer, pd.DataFrame([record]), True).results
    assert changed(bundle.explainer.explain(record)) == changed(in_batch) == ["pay"]
    assert changed(bundle.explainer.explain(record, rules=cfx.Rules())) == ["sex"]
    assert changed(bundle.with_rules(cfx.Rules()).explainer.explain(record)) == ["sex"]
