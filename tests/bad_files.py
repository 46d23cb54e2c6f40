"""Makers of damaged and oversized files."""

import io
import random
import struct
import zipfile

from cfx_core import InputError


def zipped(parts, claimed_size=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
        if claimed_size:  # no reader goes past the size that an entry states
            archive.infolist()[0].file_size = claimed_size
    file.seek(0)
    return file


def opendocument(*runs):
    """A workbook from (how many rows, the XML of their cells)."""
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">{cells}</table:table-row>'
        for count, cells in runs
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="Loans">{rows}</table:table>',
        }
    )


def binary_workbook(rows, number_formats, merged=()):
    """An .xlsb workbook from {row: {column: value}}, from 0, and each column's number format.

    `merged` holds (first row, last row, first column, last column).
    """

    def record(kind, body=b""):
        assert len(body) < 128
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def cell(column, value):
        place = struct.pack("<II", column, column if column < len(number_formats) else 0)
        if isinstance(value, str):
            return record(6, place + text(value))
        return record(5, place + struct.pack("<d", value))

    def counted(kind, records):
        return record(kind, struct.pack("<I", len(records))) + b"".join(records) + record(kind + 1)

    def styles(numbers):
        return [record(47, struct.pack("<HH12x", 0, number)) for number in numbers]

    custom = {code: 164 + at for at, code in enumerate(number_formats) if isinstance(code, str)}
    formats = [record(44, struct.pack("<H", custom[code]) + text(code)) for code in custom]
    cells = b"".join(
        record(0, struct.pack("<I21x", row)) + b"".join(map(cell, values, values.values()))
        for row, values in rows.items()
    )
    merges = counted(177, [record(176, struct.pack("<4I", *each)) for each in merged])
    sheets = record(156, struct.pack("<II", 0, 1) + text("link") + text("Loans"))
    return zipped(
        {
            "xl/workbook.bin": sheets + record(144) + record(157),
            "xl/_rels/workbook.bin.rels": '<Relationships><Relationship Id="link" '
            'Target="worksheets/loans.bin"/></Relationships>',
            "xl/styles.bin": counted(615, formats)
            + counted(626, styles([9]))
            + counted(617, styles(custom.get(code, code) for code in number_formats)),
            "xl/worksheets/loans.bin": record(148, bytes(16))
            + record(145)
            + cells
            + record(146)
            + merges
            + record(130),
        }
    )


def damaged(data, rng):
    """One byte changed. In a zip that is mostly inside a part, which gets a new checksum."""
    if data.startswith(b"PK") and rng.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        (name,) = rng.choices(list(parts), [len(part) ** 0.5 for part in parts.values()])
        return zipped(parts | {name: damaged(parts[name], rng)}).getvalue()
    at = rng.randrange(len(data))
    return data[:at] + bytes([rng.choice(b'\0\x7f\xff09-"<a')]) + data[at + 1 :]


def assert_some_damage_is_refused(data, read, times=40):
    """Any other error than an `InputError` fails the test."""
    read(io.BytesIO(data))
    rng, refused = random.Random(0), 0
    for _ in range(times):
        try:
            read(io.BytesIO(damaged(data, rng)))
        except InputError:
            refused += 1
    assert refused
