"""Rules come back the same from their table and from its file."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfx_core import InputError
from cfx_core.export import to_csv_file, to_excel
from cfx_core.tabular.data.features import describe_features
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.question import rules_table
from cfx_core.tabular.question.rules import Rules

TABLE = pd.DataFrame(
    {
        "age": [30, 40, 50],
        "dose": [0.5, 1.25, 2.0],
        "total": [30.5, 41.25, 52.0],
        "fat level": ["Low", "Average", "High"],
        "discount": ["None", "10%", "20%"],
        "grade": [1, 2, 3],
        "gene": ["AA", "Aa", "aa"],
        "genre": ["Action", "Action|Comedy", "-other"],
    }
)
SCHEMA = Schema(
    ordered={"fat level": ["Low", "Average", "High"], "discount": ["None", "10%", "20%"]},
    categories=["grade"],
)
FEATURES = describe_features(TABLE, SCHEMA)
SAVERS = {"csv": to_csv_file, "excel": lambda table: to_excel({"Rules": table})}


def rules_in(file):
    return rules_table.from_table(rules_table.read_rules(file, FEATURES), Rules(), SCHEMA)


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
@pytest.mark.parametrize(
    "rules",
    [
        Rules(allowed={"fat level": "Low"}),
        Rules(allowed={"fat level": np.array(["Low", "High"])}),
        Rules(allowed={"gene": ["Aa", "aa"], "genre": ["-other", "Action|Comedy", "Action"]}),
        Rules(ranges={"fat level": ("Low", "Average")}),
        Rules(ranges={"fat level": (None, "Average"), "age": (35, 45), "dose": (1.234, None)}),
        Rules(ranges={"discount": ("None", "10%"), "dose": (0.5, 0.75), "grade": (1, 2)}),
    ],
)
def test_the_table_and_its_file_give_the_same_rules(rules, save):
    table = rules_table.to_table(FEATURES, rules, SCHEMA)
    assert rules_table.from_table(table, Rules(), SCHEMA) == (rules, SCHEMA)
    assert rules_in(io.BytesIO(save(rules_table.as_file_table(table)))) == (rules, SCHEMA)


def test_one_allowed_category_needs_no_list():
    rules = Rules(allowed={"fat level": "Low", "grade": 2})
    assert rules.allowed == {"fat level": ["Low"], "grade": [2]}


def test_a_feature_called_total_keeps_its_rule():
    rules, _ = rules_in(io.StringIO("feature,highest\nage,50\ndose,2\ntotal,52\n"))
    assert rules.ranges["total"] == (None, 52)


def test_a_table_saved_by_an_earlier_release_opens_whole():
    rules, schema = rules_in(Path(__file__).with_name("rules-format-1.csv"))
    assert rules == Rules(
        locked=["gene"],
        increase_only=["age"],
        decrease_only=["fat level"],
        ranges={"age": (35, 45), "dose": (-1.234, None), "fat level": ("Low", "Average")},
        allowed={"genre": ["-other", "Action"], "grade": ["1", "3"]},
        steps={"dose": 0.25},
        difficulty={"age": 2},
    )
    assert (schema.ordered, schema.derived) == (SCHEMA.ordered, {"total": "age + dose"})


def test_codes_that_differ_in_case_take_an_order_and_are_never_guessed_between():
    (gene,) = describe_features(TABLE[["gene"]], Schema(ordered={"gene": ["aa", "Aa", "AA"]}))
    assert gene.categories == ("aa", "Aa", "AA")
    with pytest.raises(InputError, match="never seen"):
        gene.encode("aA")
