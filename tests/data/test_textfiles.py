import bz2
import gzip
import lzma
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.data import load_corpus
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io import files
from stsfinegrain.io.files import read_lines

LATIN = "Đoković je pobedio u četvrtfinalu.\nŠta ćeš, žuri se.\n"
CYRILLIC = "Ђоковић је победио у четвртфиналу.\nШта ћеш, жури се.\n"
LATIN_PAGES = ["Windows-1250", "ISO-8859-2"]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]
LINES = st.lists(
    st.text(st.characters(categories=["L", "N", "P", "Zs", "Zl"]) | st.sampled_from('\t\x85"')),
    min_size=1,
)


def lines_of(path):
    return [line for _, line in read_lines(path)]


@given(
    lines=LINES,
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    compress=st.sampled_from([bytes, gzip.compress, bz2.compress]),
)
def test_any_way_of_saving_gives_the_same_numbered_lines(
    tmp_path_factory, lines, encoding, end, compress
):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes(compress("".join(line + end for line in lines).encode(encoding)))
    assert list(read_lines(path)) == list(enumerate(lines, 1))


@pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")
@given(start=st.sampled_from([b"", b"\xff\xfe", b"\x1f\x8b", b"\xfd7zXZ\0"]), rest=st.binary())
def test_any_bytes_give_sound_text_or_a_clear_error(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "bytes"
    path.write_bytes(start + rest)
    with suppress(InputError):
        assert b"\0" not in "".join(lines_of(path)).encode()


@pytest.mark.parametrize("text", [LATIN, CYRILLIC])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_mark(write, text, encoding):
    assert lines_of(write(text, encoding=encoding)) == text.splitlines()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LATIN, "Windows-1250"),
        ("Pada kiša\n", "Windows-1250"),
        ("plain\n" * 20_000 + LATIN, "Windows-1250"),
        ("\n".join(a for a, _ in load_corpus("sample").texts[:20] if max(a) < "ǅ"), "ISO-8859-2"),
        ("kiša 12\n", "Windows-1250"),
        ("Pada kiša\n", "ISO-8859-2"),
        ("Žuti peškir\n", "ISO-8859-2"),
        ("Čaj i kolač\n", "Windows-1250"),
        ("Kiša © Tanjug\n", "Windows-1250"),
        *(("a,b\n" * 900 + "Pada kiša\n" + "a,b\n" * 999, name) for name in LATIN_PAGES),
        ("a,b\n" * 900 + CYRILLIC + "a,b\n" * 999, "Windows-1251"),
        (CYRILLIC, "Windows-1251"),
        ("Пада киша\n", "Windows-1251"),
    ],
    ids=lambda value: value[:12],
)
def test_a_code_page_is_guessed_and_said(write, text, encoding):
    with pytest.warns(StsWarning, match=f"read as {encoding}"):
        assert lines_of(write(text, encoding=encoding)) == text.splitlines()


@pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Kiša\nsneg\n".encode() + b"\xff\xc5\n", "line 3: broken bytes"),
        (
            f"a\n{LATIN[:34]}\n".encode("cp1250") + "ćup".encode(),
            "line 2: broken bytes, or mixed encodings",
        ),
        ("a\nb\nc".encode("utf-16")[:-1], "line 3: broken bytes"),
        (b"first line\nsecond\0line\n", "line 2: a zero byte"),
        (b"first line\nsecond\0 line\n", "line 2: a zero byte"),
        ("ŠABAC".encode("iso8859_2"), "may be Windows-1250 or ISO-8859-2"),
        ("© Tanjug".encode("cp1250"), "may be Windows-1250 or ISO-8859-2"),
        (b"%PDF-1.7", "it is a PDF"),
        (b"\xd0\xcf\x11\xe0", "Save it as text or xlsx"),
    ],
)
def test_what_is_not_text_is_refused_with_its_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        lines_of(write(content))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_told_from_the_content_and_a_cut_is_noticed(write, compress):
    whole = compress(LATIN.encode())
    assert lines_of(write(whole)) == lines_of(write(whole, "wrong.zst")) == LATIN.splitlines()
    with pytest.raises(InputError, match="damaged or cut short"):
        lines_of(write(whole[:-6]))


@pytest.mark.parametrize("start", ["", "a"])
def test_a_long_utf16_file_may_be_cut_anywhere_by_the_sample(write, start):
    text = "Pada kiša " + start + "👍" * 40_000
    for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
        assert lines_of(write(text, encoding=encoding)) == [text]


def test_joined_files_lose_their_inner_marks(write):
    assert lines_of(write("a\n".encode("utf-8-sig") * 2)) == ["a", "a"]


def test_a_stray_carriage_return_does_not_shift_line_numbers(write):
    assert list(read_lines(write("a\rb\nc\nd"))) == [(1, "a\rb"), (2, "c"), (3, "d")]


def test_an_endless_line_is_refused(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 50)
    with pytest.raises(InputError, match="line 2: more than 50 characters"):
        lines_of(write("short\n" + "x" * 51))


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        lines_of(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        lines_of(tmp_path)


def test_a_pipe_is_read_and_written_as_utf8_in_any_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output(
        [sys.executable, "-m", "stsfinegrain", "normalize", "--normalizer", "none"],
        input=gzip.compress("Пада киша.\n".encode()),
        env=os.environ | locale,
    )
    assert output.decode() == "pada kiša\n"
