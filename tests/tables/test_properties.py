"""Seeded random files."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cfx_core import InputError
from cfx_core.tables import read_table

WORDS = ["None", "NA", "Zürich", "a, b", "c; d", 'say "hi"', "two\nlines", "€ zone", "<=50K"]


def random_table(rng):
    rows = rng.randint(1, 30)
    makers = {
        "count": lambda: rng.randint(-(10**9), 10**9),
        "amount": lambda: rng.randint(0, 10**7) + rng.choice([0.25, 0.5]),
        "measure": lambda: rng.random() * 10.0 ** rng.randint(-300, 3),
        "word": lambda: rng.choice(WORDS),
        "code": lambda: f"0{rng.randint(0, 999)}",
    }
    names = ["amount", *rng.sample(sorted(makers.keys() - {"amount"}), rng.randint(1, 4))]
    rng.shuffle(names)
    table = pd.DataFrame({name: [makers[name]() for _ in range(rows)] for name in names})
    if rows > 1:
        table.loc[rng.randrange(rows), "amount"] = np.nan
    return table


def saved_in_a_random_dialect(table, rng):
    separator, decimal = rng.choice([",.", ";,", ";.", "\t.", "\t,", "|."])
    thousands = rng.choice(["", "\xa0", "," if decimal == "." else "."])
    marks = str.maketrans({".": decimal, ",": thousands})
    no_value, padding = rng.choice(["", "NA", "n/a", "?", "-", "#N/A"]), rng.choice(["", " "])

    def written(value):
        if not isinstance(value, str):
            value = no_value if np.isnan(value) else f"{value:,}".translate(marks)
        return padding + value + padding

    file = io.StringIO()
    file.write(rng.choice(["", f"sep={separator}\n", "Yearly report\n\n"]))
    writer = csv.writer(
        file,
        delimiter=separator,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    spare = [""] * rng.randint(0, 2)
    for row in [table.columns, *table.itertuples(index=False)]:
        writer.writerow([*map(written, row), *spare])
        if rng.random() < 0.1:
            writer.writerow([])
    return file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize("seed", range(100))
def test_any_dialect_reads_back_exactly(seed):
    rng = random.Random(seed)
    table = random_table(rng)
    file = io.BytesIO(saved_in_a_random_dialect(table, rng))
    assert_frame_equal(read_table(file), table, check_exact=True)


def test_every_float_reads_back_bit_for_bit():
    values = np.frombuffer(np.random.default_rng(0).bytes(8 * 2000))
    values = np.append(values[~np.isnan(values)], [0.1, -0.0, 5e-324, 1e22, 2.0**53])
    table = read_table(io.StringIO("\n".join(["x", *map(repr, values.tolist())])))
    assert table["x"].to_numpy().tobytes() == values.tobytes()


def test_a_damaged_file_gives_a_table_or_a_message():
    rng = random.Random(0)
    refused = 0
    for _ in range(100):
        data = bytearray(saved_in_a_random_dialect(random_table(rng), rng))
        data[rng.randrange(len(data))] = rng.choice(b'\0\n",;-e(\x81\xff')
        try:
            assert not read_table(io.BytesIO(data)).empty
        except InputError:
            refused += 1
    assert 0 < refused < 100
