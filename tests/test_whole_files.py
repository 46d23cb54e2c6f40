"""What the commands write survives a full disk and Ctrl-C, and keeps the whole question."""

import errno
import os

import numpy as np
import pandas as pd
import pytest

import cfx_core as cfx
from cfx_core.cli import main
from cfx_core.whole_files import write_together, write_whole


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a synthetic table and a model that was saved from it."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 100, (80, 2)), columns=["income", "debt"])
    table["loan"] = np.where(table.income - table.debt + random.normal(0, 20, 80) > 0, "yes", "no")
    table.to_csv("table.csv", index=False)
    cfx.save_bundle(cfx.train(table, "loan", "tree"), "model.cfx")
    return tmp_path


def tweak(*options):
    return main(
        ["tweak", "table.csv", "--model", "model.cfx", "--want", "yes", "--jobs", "1", *options]
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fill_the_disk(monkeypatch, after=0):
    calls = iter(range(after))

    def sync(_):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)


def test_a_saved_model_is_asked_the_question_that_was_saved_with_it(folder, capsys):
    options = ["--probability", "0.7", "--cost", "l2", "--alternatives", "2"]
    assert tweak(*options, "--time-limit", "9", "--save", "model.cfx") == 0
    first = capsys.readouterr().out
    assert tweak() == 0 and capsys.readouterr().out == first
    assert tweak("--cost", "l1", "--save", "model.cfx") == 0 and capsys.readouterr().out != first
    question = cfx.load_bundle("model.cfx").question
    assert (question.cost, question.min_probability, question.time_limit) == ("l1", 0.7, 9)


@pytest.mark.parametrize("option", [("--save", "model.cfx"), ("--output", "earlier.csv")])
def test_a_full_disk_leaves_the_earlier_file(folder, monkeypatch, capsys, option):
    (folder / "earlier.csv").write_text("good")
    before = contents(folder)
    fill_the_disk(monkeypatch)
    assert tweak("--cost", "l2", *option) == 1
    assert "No space left" in (said := capsys.readouterr().err) and option[1] in said
    assert contents(folder) == before


def test_files_that_belong_together_are_all_written_or_none(tmp_path, monkeypatch):
    fill_the_disk(monkeypatch, after=1)
    with pytest.raises(OSError, match="No space"):
        write_together({tmp_path / "nodes.csv": b"1", tmp_path / "edges.csv": b"2"})
    assert not contents(tmp_path)


def test_a_replaced_file_stays_private_and_linked(tmp_path):
    (private := tmp_path / "private.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(private)
    write_whole(link, b"new")
    assert link.is_symlink() and private.read_bytes() == b"new"
    assert private.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("option", ["--output", "--save"])
def test_a_missing_folder_is_refused_before_any_work(folder, capsys, option):
    assert tweak(option, "nowhere/answers.csv") == 1
    said = capsys.readouterr().err
    assert "there is no folder 'nowhere'" in said and "Model:" not in said


def test_ctrl_c_in_a_batch_gives_the_rows_so_far(folder, monkeypatch, capsys, recwarn):
    def press_ctrl_c(share, doing):
        if doing.startswith("Explained") and share >= 0.25:
            raise KeyboardInterrupt

    monkeypatch.setattr("cfx_core.commands.tweak_run.show_progress", press_ctrl_c)
    assert tweak("--jobs", "2", "--output", "answers.csv") == 130
    done = sorted(pd.read_csv("answers.csv").row)  # how many depends on the size of a chunk
    assert len(done) >= 20 and done == list(range(1, len(done) + 1))
    assert f"Only the first {len(done)} of 80 rows" in capsys.readouterr().err and not recwarn
