import io
import re
import sys
import threading
import time
import warnings

import joblib
import pandas as pd
import pytest

import cfx_core as cfx

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def records(lender):
    records = lender.features.head(24).astype({"debt": object}).assign(status="=1+1")
    records.loc[3, "debt"], records.loc[5, "housing"] = "lots", MARKUP
    return records


def test_bad_rows_are_reported_and_the_rest_are_sorted_by_ease(lender, records):
    reports = []
    batch = cfx.explain_batch(
        lender.explainer, records, "granted", progress=lambda s, _: reports.append(s)
    )
    table = batch.table()
    assert list(table["row"].tail(2)) == [4, 6]
    assert list(table["cfx_status"].tail(2)) == ["bad_row"] * 2
    assert "'debt'" in table["changes"].iloc[-2]
    assert sorted(table["row"]) == list(range(1, 25)) and set(table["status"]) == {"=1+1"}
    costs = table["cost"].dropna()
    assert costs.is_monotonic_increasing and list(costs.index) == list(range(len(costs)))
    for row, cost in zip(table["row"], costs, strict=False):
        assert lender.explainer.explain(records.iloc[row - 1], "granted").tweaks[0].cost == cost
    assert batch.recurring().index[0] == "income"
    assert reports == sorted(reports) and reports[-1] == 1


def test_a_slow_batch_takes_threads_which_leave_the_warning_filters_as_they_were(lender):
    threads = []

    def slowly(share, text):
        time.sleep(0 if threads else 0.3)
        threads.append(threading.active_count())

    records = lender.features.head(24)
    filters, interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        batch = cfx.explain_batch(lender.explainer, records, "granted", n_jobs=8, progress=slowly)
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == filters and max(threads) >= 8
    alone = cfx.explain_batch(lender.explainer, records, "granted", n_jobs=1)
    assert batch.table().equals(alone.table())


def test_a_fault_in_the_rules_is_one_error(lender, records):
    with pytest.raises(cfx.InputError, match="no feature 'salary'"):
        cfx.explain_batch(lender.explainer, records, "granted", rules=cfx.Rules(locked=["salary"]))


def test_exports_keep_text_as_text_and_need_no_network(lender, records):
    batch = cfx.explain_batch(lender.explainer, records, "granted")
    page = cfx.html_report(batch, lender).decode()
    assert MARKUP not in page and "&lt;img" in page
    assert not re.search(r"<script|<link|https?:|url\(", page)
    assert batch.table()["changes"][0] in page
    workbook = io.BytesIO(cfx.workbook(batch))
    sheets = {
        name: cfx.read_table(workbook, sheet=name, text_columns=["debt"])
        for name in ("Answers", "Recurring features")
    }
    assert set(sheets["Answers"]["status"]) == {"=1+1"}
    assert sheets["Recurring features"]["feature"][0] == "income"


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_table(lender, records):
    from distributed import Client, get_task_stream

    here = cfx.explain_batch(lender.explainer, records, "granted").table()
    cluster = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**cluster), get_task_stream() as tasks, joblib.parallel_config(backend="dask"):
        there = cfx.explain_batch(lender.explainer, records, "granted").table()
    assert tasks.data
    pd.testing.assert_frame_equal(there, here)
