"""On the command line, a mistake gets one message and a failing exit, and nothing is written."""

import pytest

from cfx_core.cli import main
from tests.mistakes import GOOD, WITH_GRAPHS, WITH_RECORDS

MISTAKES = WITH_RECORDS | WITH_GRAPHS


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gets_one_message(mistake, tmp_path, monkeypatch, capfd):
    role, file, words = MISTAKES[mistake]
    files = GOOD | {role: file}
    monkeypatch.chdir(tmp_path)
    for name, content in files.values():
        (tmp_path / name).write_bytes(content)
    command = "graph . --node Ada --save saved"
    if mistake in WITH_RECORDS:
        command = f"tweak records.csv --train {files['table'][0]} --target outcome --kind tree"
        command += " --output answers.csv" + " --model model.skops" * (role == "model")

    assert main(command.split()) == 1
    printed, notes = capfd.readouterr()
    assert not printed and notes.count("cfx: ") == 1 and words in notes.splitlines()[-1]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict(files.values())
