"""Nothing that is written is more readable than what it was made from."""

import os
import stat

import pytest

from stsfinegrain.io.atomic import OWNER_ONLY, replacing, write_text
from stsfinegrain.io.downloads import cache_dir
from stsfinegrain.io.tables import read_table, write_table
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resource_building import count_frequencies

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits"),
    pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning"),
]


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx"])
@pytest.mark.parametrize("given", [0o600, 0o640, 0o644])
def test_an_output_is_no_more_readable_than_its_input(write, tmp_path, given, suffix):
    (source := write("id,text\n1,Pada kiša\n")).chmod(given)
    table = read_table(source)
    write_table(table, ((row, []) for row in table.rows), tmp_path / f"out.{suffix}")
    count_frequencies([source], tmp_path / "counts", Preprocessor("none"))
    assert mode(tmp_path / f"out.{suffix}") == mode(tmp_path / "counts") == given


@pytest.mark.parametrize(
    ("before", "withhold", "after"),
    [(0o600, 0, 0o600), (0o664, 0, 0o664), (0o444, 0, 0o444), (0o644, OWNER_ONLY, 0o600)],
)
def test_a_replaced_file_keeps_its_mode_also_while_it_is_written(write, before, withhold, after):
    (path := write("old")).chmod(before)
    with replacing(path, withhold) as temporary:
        assert mode(temporary) & OWNER_ONLY == after & OWNER_ONLY
        temporary.write_text("new")
    assert (mode(path), path.read_text()) == (after, "new")


def test_a_replaced_file_is_not_opened_to_another_group(write):
    (path := write("old")).chmod(0o640)
    others = [12345] if os.geteuid() == 0 else sorted(set(os.getgroups()) - {os.getegid()})
    if not others:
        pytest.skip("needs a second group")
    os.chown(path, -1, others[0])
    write_text(path, "new")
    assert (mode(path), path.stat().st_gid) == (0o640, others[0])


@pytest.mark.parametrize("left_as", [None, 0o755, 0o775])
def test_the_cache_is_its_owners_alone(tmp_path, monkeypatch, left_as):
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(folder := tmp_path / "new" / "cache"))
    if left_as:
        folder.mkdir(parents=True)
        folder.chmod(left_as)
    assert (cache_dir(), mode(folder)) == (folder, 0o700)


@pytest.mark.parametrize("shared", [0o1777, 0o2775, 0o555, "working folder"])
def test_a_shared_cache_stays_as_it_is_and_what_is_private_is_closed(
    private_cache, monkeypatch, shared
):
    (private_cache / "folds").mkdir()
    if shared == "working folder":
        monkeypatch.chdir(private_cache)
        shared = 0o755
    private_cache.chmod(shared)
    folder = cache_dir()
    assert (mode(private_cache), mode(private_cache / "folds")) == (shared, 0o700)
    assert folder.parent == private_cache
    assert shared == 0o555 or mode(folder) == 0o700
    private_cache.chmod(0o700)
