"""Makers of damaged and oversized files."""

import io
import random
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
