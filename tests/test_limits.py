import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from cfx_core import guards

ROOT = Path(__file__).parents[1]
STATED = (ROOT / "docs" / "files.md").read_text("utf-8").partition("## Limits")[2]
# words of the message -> the cases of past_limits.py that get it
EXPECTED = {
    "larger than 100 MB": ["table file"],
    "unzips to more than 500 MB": ["unzipped workbook"],
    "more than 2,000,000 rows": ["rows"],
    "more than 10,000 columns": ["columns", "columns, far down"],
    "more than 20,000,000 cells": [
        "cells",
        "cells of an .xlsx",
        "cells of an .xlsb",
        "cells of an .ods",
    ],
    "over 131,072 characters": ["one cell"],
    "categories; the limit is 1,000": ["categories"],
    "values, and the limit is 20": ["classes"],
    "values; the limit is 200,000,000": ["values to train on"],
    "to 100,000 records": ["records in a batch"],
    "limit of 1,000 MB": ["model file", "unzipped model", "unzipped pages"],
    "trees; the limit is 50,000": [
        "trees",
        *(f"trees of {library}" for library in ("skops", "XGBoost", "LightGBM")),
    ],
    "nodes; the limit is 20,000,000": ["nodes of trees"],
    "nodes. CFX takes at most 500,000": ["nodes", "generated nodes"],
    "edges. CFX takes at most 2,000,000": ["edges"],
    "feature values. CFX takes at most 100,000,000": ["feature values"],
    "up to 30 MB": ["GraphML"],
    "more than 500 MB": ["unzipped weights"],
    "need an array": ["widths of weights"],
    "more than 20,000 ads": ["ads"],
    "at most 500 characters": ["title"],
    "at most 5,000 characters": ["text"],
    "limit of 20 MB": ["HTML"],
    "5,000,000 characters of text": ["text of a page"],
    "500,000 attributes in all": ["all attributes"],
    "more than 100,000 tags": ["tags"],
    "more than 400 deep": ["nesting"],
    "more than 1,000 attributes": ["attributes"],
    "1,000 characters": ["comment"],
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to a memory cap")
def test_each_limit_is_kept_under_a_memory_cap(tmp_path):
    # Each thread would take address space of its own.
    settings = {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.past_limits"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, timeout=300)
    messages = json.loads(printed)
    expected = {case: words for words, cases in EXPECTED.items() for case in cases}
    assert {case: text for case, text in messages.items() if expected[case] not in text} == {}
    assert messages.keys() == expected.keys()


def test_the_manual_states_each_limit():
    figures = {figure for words in EXPECTED for figure in re.findall(r"\d[\d,]*\d|\d", words)}
    assert figures <= set(re.findall(r"\d[\d,]*\d|\d", STATED))


def test_an_upload_may_be_as_large_as_a_table():
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert settings["server"]["maxUploadSize"] * 2**20 == guards.TABLE_FILE.most
