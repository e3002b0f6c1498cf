import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stsfinegrain.annotation.session import ConflictError, open_session
from stsfinegrain.errors import InputError, ResourceError, StsWarning

SCALE = range(6)


@pytest.fixture
def path(pairs_file):
    return pairs_file()


@pytest.fixture
def session(path):
    with open_session(path, SCALE) as opened:
        yield opened


@pytest.fixture
def give(session):
    document = session.snapshot().document
    return lambda number, mark, previous="": session.set_mark(document, number, previous, mark)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["", "?", "0", "5"])), max_size=6))
def test_the_file_always_holds_what_a_plain_rewrite_would(tmp_path_factory, changes):
    pairs = ['"Kiša \t sneg"', "<b>Led</b>\t=1+1", "Град\u2028je\tmagla\xa0"]
    path = tmp_path_factory.mktemp("marks") / "ana.txt"
    path.write_bytes("".join(f"{pair}\n" for pair in pairs).encode())
    marks = [""] * 3
    with open_session(path, SCALE) as session:
        for index, mark in changes:
            session.set_mark(session.snapshot().document, index + 1, marks[index], mark)
            marks[index] = mark
            lines = (f"{m}\t{pair}\n".lstrip("\t") for m, pair in zip(marks, pairs, strict=True))
            assert path.read_bytes() == "".join(lines).encode()


def test_a_file_from_windows_is_left_alone_until_it_is_saved_as_utf8(tmp_path):
    path = tmp_path / "ana.txt"
    path.write_bytes(original := "Kiša\tSneg\r\n2\tLed\tGrad\r\n".encode("utf-16"))
    with open_session(path, SCALE) as session:
        assert path.read_bytes() == original
        session.set_mark(session.snapshot().document, 1, "", "4")
    assert path.read_bytes() == "4\tKiša\tSneg\n2\tLed\tGrad\n".encode()


def test_a_score_off_the_scale_is_named(tmp_path):
    (tmp_path / "ana.txt").write_text("3\tLed\tGrad\n7\tSneg\tLed\n")
    with (
        pytest.raises(InputError, match=r"line 2: the score 7 is not on the scale 0-5.*`scale=`"),
        open_session(tmp_path / "ana.txt", SCALE),
    ):
        pass


def test_a_stale_mark_is_refused_but_a_repeated_one_is_not(give, path, marks_in):
    give(1, "4")
    give(1, "4")
    with pytest.raises(ConflictError, match=r"Pair 1 was changed .* now scored 4"):
        give(1, "2")
    assert marks_in(path) == "4...."


def test_a_page_of_another_annotators_file_cannot_write_here(session, pairs_file):
    with open_session(pairs_file("bora.txt"), SCALE) as other, pytest.raises(ConflictError):
        session.set_mark(other.snapshot().document, 1, "", "4")


def test_saves_from_many_threads_all_arrive(give, path, marks_in):
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(give, range(1, 6), "54321"))
    assert marks_in(path) == "54321"


def test_the_lock_holds_through_a_link(session, path):
    (link := path.with_name("link.txt")).symlink_to(path)
    with pytest.raises(ResourceError, match="open in another"), open_session(link, SCALE):
        pass


def test_an_outside_edit_is_kept_even_with_the_same_size_and_time(give, path, marks_in):
    give(1, "4")
    before = path.stat()
    path.write_bytes(b"2" + path.read_bytes()[1:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    with pytest.warns(StsWarning), pytest.raises(ConflictError, match="another program"):
        give(2, "5")
    assert marks_in(path) == "2...."
    give(2, "5")
    assert marks_in(path) == "25..."


def test_an_edit_during_a_save_is_not_overwritten(give, path, marks_in, monkeypatch):
    edited = b"1\t" + path.read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: path.write_bytes(edited))

    with pytest.warns(StsWarning), pytest.raises(ConflictError):
        give(2, "5")
    assert marks_in(path) == "1...."


def test_scores_that_an_editor_saves_over_are_kept_in_a_copy(session, give, path, marks_in):
    in_the_editor = path.read_bytes()
    for copy, marks in [("ana.txt.saved-1", "43"), ("ana.txt.saved-2", "01")]:
        give(1, marks[0])
        give(2, marks[1])
        path.write_bytes(in_the_editor)
        with pytest.warns(StsWarning, match=f"removed: 2.*{copy}"):
            assert copy in session.snapshot().notice
    assert marks_in(path.with_name("ana.txt.saved-1")) == "43..."
    assert marks_in(path.with_name("ana.txt.saved-2")) == "01..."
    assert path.with_name("ana.txt.saved-1").stat().st_mode & 0o077 == 0


def test_an_edit_just_before_closing_is_noticed_and_no_save_follows(session, give, path, marks_in):
    in_the_editor = path.read_bytes()
    give(1, "4")
    path.write_bytes(in_the_editor)
    with pytest.warns(StsWarning, match="saved-1"):
        session.close()
    assert marks_in(path.with_name("ana.txt.saved-1")) == "4...."
    with pytest.raises(ResourceError, match="stopping"):
        give(2, "4")


def test_after_pairs_are_inserted_an_old_page_cannot_score_the_wrong_one(session, give, path):
    give(1, "4")
    path.write_bytes(b"Led\tGrad\n" + path.read_bytes())
    with pytest.warns(StsWarning):
        assert len(session.snapshot().entries) == 6

    with pytest.raises(ConflictError, match="other pairs"):
        give(3, "5")
    assert not list(path.parent.glob("*.saved-*")), "no score was lost, so no copy is needed"


@pytest.mark.parametrize("damage", [os.remove, lambda path: path.write_text("no tab here")])
def test_a_broken_or_deleted_file_stops_saving_until_it_is_fixed(give, path, marks_in, damage):
    give(1, "4")
    damage(path)
    for _ in range(2):
        with pytest.raises(ResourceError, match=r"kept in .*ana\.txt\.saved-1"):
            give(2, "5")

    path.with_name("ana.txt.saved-1").replace(path)
    give(2, "5")
    assert marks_in(path) == "45..."


def fail_to_sync(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_changes_neither_file_nor_memory(session, give, path, marks_in, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ResourceError, match="No space left"):
        patch.setattr(os, "fsync", fail_to_sync)
        give(1, "4")

    assert session.snapshot().entries[0].mark == ""
    assert not list(path.parent.glob("*partial*"))
    give(2, "5")
    assert marks_in(path) == ".5..."


def test_overwritten_scores_wait_in_memory_for_room(session, give, path, marks_in, monkeypatch):
    in_the_editor = path.read_bytes()
    give(1, "4")
    path.write_bytes(in_the_editor)
    with monkeypatch.context() as patch, pytest.raises(ResourceError, match="No space left"):
        patch.setattr(os, "fsync", fail_to_sync)
        session.snapshot()

    with pytest.warns(StsWarning):
        session.snapshot()
    assert marks_in(path.with_name("ana.txt.saved-1")) == "4...."


@pytest.mark.parametrize("what", ["file", "folder"])
def test_a_read_only_place_is_refused_on_opening_and_saving(give, path, monkeypatch, what):
    protected = path if what == "file" else path.parent.resolve()
    monkeypatch.setattr(os, "access", lambda place, _: place != protected)  # root ignores modes

    with pytest.raises(ResourceError, match="read-only"):
        give(1, "4")
    with pytest.raises(ResourceError, match="read-only"), open_session(path, SCALE):
        pass
