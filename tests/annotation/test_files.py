import pytest

from stsfinegrain.annotation.ratings import parse_entries
from stsfinegrain.data.stsanno import format_line
from stsfinegrain.errors import InputError
from stsfinegrain.io.files import read_lines


def read(path):
    return parse_entries(read_lines(path), path)


def test_the_stored_sample_opens_and_is_written_back_the_same(formats):
    entries = read(formats / "stsanno.txt").values()

    assert [entry.mark for entry in entries] == ["5", "1", "?", ""]
    written = "".join(format_line(entry) + "\n" for entry in entries)
    assert written == (formats / "stsanno.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(formats, tmp_path, encoding):
    text = (formats / "stsanno.txt").read_text(encoding="utf-8")
    (tmp_path / "ana.txt").write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))

    entries = read(formats / "stsanno.txt").values()
    assert read(tmp_path / "ana.txt") == dict(zip([1, 3, 5, 7], entries, strict=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "is empty"),
        ("sentence1\tsentence2\nkiša\tsneg\n", "line 1: a header"),
        ("kiša\tsneg\n\nkiša, sneg\n", "line 3: expected 2 or 3"),
        ("kiša\t" + "sneg " * 2001, "line 1: a text of 2,001 tokens"),
    ],
    ids=["empty", "header", "no tab", "too long"],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "ana.txt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read(tmp_path / "ana.txt")
