"""Files that are ambiguous, broken or too large get a message that names the cause."""

import io
import pickle

import pytest

from cfx_core import InputError, guards
from cfx_core.tables import read_table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (b"a,b\n", "no rows below"),
        (b"a;b\n1;1.234\n", r"'b' has '1.234' in row 2, which could be 1.234 or 1234"),
        (b"a\tb\n1,234\t2\n", r"'a' has '1,234' in row 2, which could be 1234 or 1.234"),
        (b"a;b;c\n1.234;0,5;0.5\n", "'a' has '1.234'"),
        (b"a,b\n1,x\n\n2,y\nabout 3,z\n", "'a' holds numbers, but has 'about 3' in row 5"),
        ("a,b\n$5,x\n€6,y\n".encode(), r"'a' mixes '\$', '€'"),
        (b"a,b\n12%,x\n0.5,y\n", "'0.5' in row 3 may be a fraction"),
        (b"a,b,a\n1,2,3\n", "more than one column 'a', and they differ in row 2"),
        (b"a,,c\n1,2,3\n", "Column 2 has values but no name"),
        (b"a,b,c\n1,2,3\n4,5\n", "Row 3 ends after 2 of the 3 columns"),
        (b"a,b\n1,2\n3,4,5\n", "Row 3 has '5' beyond"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "Row 2 has a quotation mark"),
        (b"0,1\n1,2\n", "Row 1 should name the columns"),
        (b"from,to\nAna,Bo\nfrom,to\nBo,Cy\n", "Row 3 repeats row 1"),
        (b"34,Bern,yes\n51,Rome,no\n28,Oslo,no\n", "Row 1 should name the columns"),
        (b"Ana,Bo\nBo,Cy\nCy,Ana\n", "Row 1 should name the columns"),
        (b"Ana,Bern,yes\nBo,Rome,no\nCy,Oslo,yes\n", "Row 1 should name the columns"),
        (b"Ana,Bern,red\nBo,Bern,blue\nCy,Oslo,red\n", "Row 1 should name the columns"),
        (b"name,n\na,1\nb,2\nc,3\nd,4\ne,5\nTotal,19\n", "Row 7 .* do not add up"),
        (b'a\tb\n1\t"x\n2\n3\t40"\n', "Row 3 ends after 1"),
        (b"name,n\nAna,1\n,\nSource: our survey,\n", "Row 4 .* is a note"),
        (pickle.dumps({"a": [1]}), "not a table"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"<html>\n<table>\n<tr><td>a</td></tr>\n", "not a table"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (b"\xd0\xcf\x11\xe0 and no more", "not a workbook"),
    ],
)
def test_the_message_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(io.BytesIO(content))


def test_a_missing_file_and_a_file_of_another_kind(tmp_path):
    path = tmp_path / "table.pkl"
    with pytest.raises(InputError, match=r"Can't open .*table\.pkl"):
        read_table(path)
    path.write_bytes(pickle.dumps([1, 2], protocol=0))
    with pytest.raises(InputError, match="not a table"):
        read_table(path)


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [
        (guards.TABLE_FILE, 12, "larger than"),
        (guards.ROWS, 2, "more than 1 rows"),
        (guards.COLUMNS, 2, "more than 1 columns"),
        (guards.CELLS, 4, "more than 3 cells"),
    ],
)
def test_a_table_is_read_up_to_each_limit_and_no_further(monkeypatch, limit, size, message):
    file = io.BytesIO(b"a,b\n1,2\n3,4\n")
    monkeypatch.setattr(limit, "most", size)
    assert read_table(file).shape == (2, 2)
    monkeypatch.setattr(limit, "most", size - 1)
    with pytest.raises(InputError, match=message):
        read_table(file)
