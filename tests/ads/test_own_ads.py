import io
import zipfile

import pandas as pd
import pytest

import cfx_core as cfx
from cfx_core.ads import model as ad_model
from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.model import AdModel
from cfx_core.ads.own_ads import guess_columns, train_on_ads
from cfx_core.ads.plans import next_plan
from cfx_core.ads.synthetic import sample_files, synthetic_table


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(ad_model, "TREES", 20)


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def ads(count=50):
    """The more images, the longer visitors stay."""
    numbers = range(count)
    table = pd.DataFrame(
        {
            "Headline": ["FREE boots", "free boots"] * (count // 2),
            "Description": "Dry feet.",
            "Landing page": [f"{n:03}" for n in numbers],
            "Dwell time (s)": [10 + 10 * (n % 10) for n in numbers],
        }
    )
    return table, {f"{n:03}.html": "<p>Boots" + "<img>" * (n % 10) for n in numbers}


def train(table, pages):
    file = io.BytesIO(table if isinstance(table, bytes) else table.to_csv(index=False).encode())
    pages = pages if isinstance(pages, bytes) else zipped(pages)
    return train_on_ads(file, pages, guess_columns(cfx.read_table(file)))


def test_a_teams_model_learns_its_own_rule_and_survives_saving():
    file = io.BytesIO()
    cfx.save_bundle(train(*ads()).bundle, file)
    model = AdModel(cfx.load_bundle(io.BytesIO(file.getvalue())))
    assert model.origin == "The model learnt from 50 of your own ads."
    assert model.bundle.features["NUM_CAPITAL_WORDS"].tolist()[:2] == [1, 0]
    features = cfx.ad_features(title="Boots", body="Dry.", html="<img>", past_dwell_time=9)
    (change,) = next_plan(model, features, model.question()).tweak.chosen
    assert (change.feature, change.before, change.after) == ("NUM_IMAGES", 1, 5)


def test_the_sample_files_train_a_model_that_says_it_is_synthetic():
    model = train(*sample_files(40))
    assert model.bundle.is_synthetic
    pd.testing.assert_frame_equal(model.bundle.features, synthetic_table(40)[list(FEATURES)])


def test_files_as_people_save_them_give_the_same_table():
    table, pages = ads()
    clean = train(table, pages).bundle.table
    seconds = table["Dwell time (s)"]
    durations = [
        [f"{s} s", f"{s // 60}:{s % 60:02}", f"00:{s // 60:02}:{s % 60:02}", f"{s}"][at % 4]
        for at, s in enumerate(seconds)
    ]
    typed = table.assign(
        **{"Dwell time (s)": durations, "Landing page": "Café/" + table["Landing page"]}
    )
    typed.loc[50] = ["No clicks yet", "", "none", None]
    saved = {
        f"pages\\cafe\u0301\\{name.upper()}": html.encode("utf-16") for name, html in pages.items()
    }
    saved |= {f"__MACOSX/pages/café/{name}": b"\0" for name in pages}
    pd.testing.assert_frame_equal(train(typed, saved).bundle.table, clean)


def test_a_bounce_rate_may_be_a_share_or_per_cent():
    table, pages = ads()
    for typed in (0.25, "25%"):
        model = train(table.assign(**{"Past bounce rate": typed}), pages)
        assert model.bundle.features["HISTORICAL_BOUNCE_RATE"].eq(25).all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t, p: (t.drop(columns="Headline"), p), "column for the 'title'"),
        (lambda t, p: (t.head(10), p), "needs 40 ads"),
        (lambda t, p: (t.assign(**{"Dwell time (s)": 30}), p), "same dwell time"),
        (lambda t, p: (t.assign(**{"Dwell time (s)": "long"}), p), "Ad 1 has 'long'"),
        (lambda t, p: (t, {**p, "007.html": "<div>" * 500}), "Ad 8, with the page '007'.*nested"),
        (lambda t, p: (t, {**p, "old/007.html": "<p>"}), "either of"),
        (lambda t, p: (t, {"001.html": "<p>"}), "no page called '000', '002'"),
        (lambda t, p: (t, zipped(p)[:-40]), "damaged"),
        (lambda t, p: (t, zipped(p).replace(b"Boots", b"Shoes")), "damaged"),
    ],
)
def test_a_mistake_names_its_cause(spoil, cause):
    with pytest.raises(cfx.InputError, match=cause):
        train(*spoil(*ads()))
