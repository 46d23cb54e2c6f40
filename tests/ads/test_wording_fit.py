"""Fitting, on a made-up archive in which "blue" and its like win clicks."""

import string
from itertools import product

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

from cfx_core.ads.wording import WordingModel
from cfx_core.ads.wording.__main__ import main
from cfx_core.ads.wording.archive import read_archive
from cfx_core.errors import InputError
from cfx_core.experiments.examples import FOLDER
from cfx_core.experiments.report import Report

NOUNS = ["".join(letters) for letters in product("bcdfghjklm", "aio", string.ascii_lowercase[:7])]
SOUND_WEEK, FAULTY_WEEK = "54600000", "52400000"


def arm(test, headline, clicks, image=None):
    return {
        "": 0,
        "clickability_test_id": test,
        "eyecatcher_id": image or f"image{test}",
        "headline": headline,
        "excerpt": "A column that is not needed,\nover two lines",
        "impressions": 5000,
        "clicks": clicks,
    }


def written(tmp_path, name, rows):
    pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
    return tmp_path / name


def test_stories_join_by_headline_or_image_and_faulty_weeks_are_left_out(tmp_path):
    tests = {"1": ("Red hat", "x"), "2": ("RED HAT!", "y"), "3": ("Tin", "y"), "4": ("Mop", "z")}
    rows = [
        arm(week + number, headline, 5, image)
        for number, (shared, image) in tests.items()
        for week, headline in product((SOUND_WEEK, FAULTY_WEEK), (shared, f"Own {number}"))
    ]
    arms = read_archive([written(tmp_path, "arms.csv", rows)]).arms
    assert arms.groupby("story").size().tolist() == [6, 2]
    with pytest.raises(InputError, match="lacks"):
        read_archive([written(tmp_path, "other.csv", [{"headline": "Mop"}])])


def test_the_command_learns_words_and_their_like_and_ships_no_headline(tmp_path):
    random = np.random.default_rng(0)
    words = ["blue", "grey", "navy", *NOUNS]
    vectors = random.normal(size=(len(words), 16)).astype("float32")
    vectors[2] = vectors[0]
    save_file({"embeddings.word_embeddings.weight": vectors}, tmp_path / "model.safetensors")
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    rows, pairs = [], []
    for number in range(200):
        test, rest = f"{SOUND_WEEK}{number}", " ".join(random.choice(NOUNS, 5, replace=False))
        blue, grey = f"blue {rest} x{number}", f"{rest} grey x{number}!"
        if number % 4:
            rows += [arm(test, blue, random.poisson(75)), arm(test, grey, random.poisson(50))]
        else:
            ids = {"clickability_test_id": test, "eyecatcher_id": f"image{test}"}
            pairs.append(ids | {"headline_1": grey, "headline_2": blue, "higher_CTR": 2})
    files = [written(tmp_path, "arms.csv", rows), written(tmp_path, "pairs.csv", pairs)]
    main([*map(str, files), "--vectors", str(tmp_path), "--to", str(tmp_path)])

    text = (tmp_path / "ads" / "wording.json").read_text("utf-8")
    weights = WordingModel.from_json(text).weights
    assert weights["word:blue"] > weights["word:navy"] > 0 > weights["word:grey"]
    assert "Upworthy" in text and rest not in text
    winners = Report.load(tmp_path / "experiments" / "headlines").tables["winners"]
    assert winners["pairs"][0] == 50 and winners["right"][0] > 0.9


def test_the_shipped_trial_meets_its_targets():
    tables = Report.load(FOLDER / "headlines").tables
    assert (tables["winners"]["right"] >= 0.78).all()
    lifts = pd.concat([tables["scores"].query("stories == 'all'"), tables["plans"].dropna()])
    assert lifts["promised"].between(lifts["low"], lifts["high"]).all()
