import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from cfx_core.projects.codecs import as_data
from cfx_core.status import Status


@dataclass
class Answer:
    status: Status
    chances: dict


def test_values_keep_their_types():
    codec = as_data(Answer, Status)
    value = [Answer(Status.OPTIMAL, {0: np.float32(0.5), (1, "a"): None}), (-np.inf, True), {"x"}]
    loaded = codec.load(codec.dump(value))
    assert loaded == value and loaded[0].status is Status.OPTIMAL


def test_a_table_keeps_its_cells_types_rows_and_notes():
    table = pd.DataFrame(
        {
            "mixed": [1, "n/a", datetime.time(9, 30)],
            "text": ["a", None, "é"],
            "whole": pd.array([1, None, 3], "Int64"),
            "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
            "kind": pd.Categorical(["x", "y", "x"]),
            7: [0.1, np.nan, np.inf],
        },
        index=[2, 5, 6],
    )
    table.attrs["notes"] = ["A total was left out."]
    loaded = as_data().load(as_data().dump(table))
    pd.testing.assert_frame_equal(loaded, table)
    assert loaded.attrs == table.attrs


def test_only_the_named_classes_are_written_or_made():
    with pytest.raises(TypeError, match="Answer"):
        as_data().dump(Answer(Status.OPTIMAL, {}))
    with pytest.raises(KeyError):
        as_data().load(as_data(Answer, Status).dump(Answer(Status.OPTIMAL, {})))
