import hashlib
import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest

from stsfinegrain.data import CORPORA, load_corpus
from stsfinegrain.data.published import STEMMER_TABLES, extract_tables, load_tables
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.experiments.grid import default_corpus
from stsfinegrain.io.downloads import Download, giving_up_quickly

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.errors.StsWarning")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


CONTENT = b"3\tPada kisa\tLije\n" * 500
FILE = Download("folder/pairs.txt", "owner/pairs.txt", sha256(CONTENT), "CC0", "A. Author")
JAVA = """/* rules.put("in a comment", "x");
 // */ class Made {
    rules.put("ama", "ma"); rules.put( "ći" , "" );\r
    // rules.put("disabled", "x");
    dictionary.put("jesu","biti"); // stopset.add("no");
    stopset.add("je"); other.add("no"); myrules.add("no"); rules.put(key, "no");
}""".encode()
TABLE = "rules\tama\tma\nrules\tći\t\ndictionary\tjesu\tbiti\nstopset\tje\t\n".encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.before_answering()
        content = self.server.files.get(self.path[1:])
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        with suppress(ConnectionError):  # from a client that has given up
            self.wfile.write(content[: self.server.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.cut_at = {FILE.address: CONTENT}, [], None
        server.before_answering = lambda: None
        monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setenv("STSFINEGRAIN_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("STSFINEGRAIN_OFFLINE")
        monkeypatch.delenv("STSFINEGRAIN_DATA", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_with_its_licence_and_citation(mirror, private_cache):
    with pytest.warns(StsWarning, match="Licence: CC0. Please cite: A. Author"):
        path = FILE.fetch()
    assert path.read_bytes() == CONTENT
    assert files_in(private_cache) == [FILE.fetch()] == [private_cache / FILE.name]
    assert mirror.requests == ["/owner/pairs.txt"]


@pytest.mark.parametrize(
    ("served", "cut_at", "message"),
    [(b"<html>Log in", None, "wrong checksum"), (None, None, "404"), (CONTENT, 99, "failed")],
    ids=["other content", "absent", "cut short"],
)
def test_a_bad_download_leaves_nothing(mirror, private_cache, served, cut_at, message):
    mirror.files[FILE.address], mirror.cut_at = served, cut_at
    with pytest.raises(ResourceError, match=message):
        FILE.fetch()
    assert not files_in(private_cache)


def test_offline_asks_no_server_but_uses_the_cache(mirror, monkeypatch):
    monkeypatch.setenv("STSFINEGRAIN_OFFLINE", "1")
    with pytest.raises(ResourceError, match=r"OFFLINE forbids.*STSFINEGRAIN_DATA/folder"):
        FILE.fetch()
    assert not mirror.requests
    monkeypatch.setenv("STSFINEGRAIN_OFFLINE", "0")
    path = FILE.fetch()
    monkeypatch.setenv("STSFINEGRAIN_OFFLINE", "1")
    assert FILE.fetch() == path


def test_a_download_that_breaks_off_is_tried_again(mirror):
    def recover():
        mirror.cut_at = 99 if len(mirror.requests) < 3 else None

    mirror.before_answering = recover
    assert FILE.fetch().read_bytes() == CONTENT
    assert len(mirror.requests) == 3


def test_only_a_run_with_a_fallback_gives_a_slow_server_up(mirror, monkeypatch):
    monkeypatch.setattr("stsfinegrain.io.downloads._QUICK_TRY", (0.1, 0))
    mirror.before_answering = lambda: threading.Event().wait(0.5)
    with giving_up_quickly(), pytest.raises(ResourceError, match=r"timed out.*_TIMEOUT"):
        FILE.fetch()
    assert FILE.fetch().read_bytes() == CONTENT


def test_the_default_corpus_is_asked_for_once_before_the_sample_stands_in(mirror):
    assert default_corpus().name == "sample"
    assert len(mirror.requests) == 1
    with pytest.raises(ResourceError, match="404"):
        load_corpus("sts.news.sr")
    assert len(mirror.requests) == 4


def test_the_time_to_wait_can_be_set(mirror, monkeypatch):
    released = threading.Event()
    mirror.before_answering = lambda: released.wait(30)
    monkeypatch.setenv("STSFINEGRAIN_TIMEOUT", "0.1")
    with pytest.raises(ResourceError, match="timed out"):
        FILE.fetch()
    released.set()
    monkeypatch.setenv("STSFINEGRAIN_TIMEOUT", "long")
    with pytest.raises(InputError, match="a number of seconds"):
        FILE.fetch()


def test_a_copy_that_git_gave_windows_line_ends_is_the_published_file(data_dir, write, monkeypatch):
    published = load_corpus("sts.news.sr")
    original = (data_dir / "STS.news.sr.txt").read_bytes()
    copy = write(original.replace(b"\n", b"\r\n"), "STS.news.sr.txt")
    monkeypatch.setenv("STSFINEGRAIN_DATA", str(copy.parent))
    assert load_corpus("sts.news.sr").texts == published.texts


def test_a_damaged_copy_in_the_cache_is_replaced(mirror):
    FILE.fetch().write_bytes(CONTENT[:10])
    assert FILE.fetch().read_bytes() == CONTENT


def test_the_data_folder_comes_first_and_is_never_written(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("STSFINEGRAIN_DATA", str(tmp_path))
    (tmp_path / "given.txt").write_bytes(CONTENT)
    tmp_path.chmod(0o555)
    try:
        assert replace(FILE, name="given.txt").fetch() == tmp_path / "given.txt"
        assert not mirror.requests
        assert FILE.fetch().read_bytes() == CONTENT
        assert list(tmp_path.iterdir()) == [tmp_path / "given.txt"]
        with pytest.raises(ResourceError, match="is not the published file"):
            replace(FILE, name="given.txt", sha256=sha256(b"")).fetch()
    finally:
        tmp_path.chmod(0o755)


def test_a_cache_that_cannot_be_written_is_a_clear_error(mirror, write, monkeypatch):
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(write("a file, not a folder")))
    with pytest.raises(ResourceError, match="Cannot write"):
        FILE.fetch()


def test_two_processes_can_fill_one_cache_at_once(mirror, private_cache):
    both_have_asked = threading.Barrier(2, timeout=60)
    mirror.before_answering = both_have_asked.wait
    code = f"from stsfinegrain.io import downloads;downloads.{FILE!r}.fetch()"
    processes = [subprocess.Popen([sys.executable, "-W", "ignore", "-c", code]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [path.read_bytes() for path in files_in(private_cache)] == [CONTENT]


def test_a_stemmers_tables_are_taken_out_of_its_source(mirror, monkeypatch):
    made_up = replace(STEMMER_TABLES["milosevic"], sha256=sha256(TABLE), source_sha256=sha256(JAVA))
    monkeypatch.setitem(STEMMER_TABLES, "milosevic", made_up)
    mirror.files[made_up.address] = JAVA
    assert load_tables("milosevic") == {
        "rules": [("ama", "ma"), ("ći", "")],
        "dictionary": [("jesu", "biti")],
        "stopset": [("je", "")],
    }
    assert made_up.find().read_bytes() == TABLE


@pytest.mark.parametrize("name", STEMMER_TABLES)
def test_extraction_gives_the_real_tables_back_byte_for_byte(data_dir, name):
    table = STEMMER_TABLES[name].fetch().read_bytes()
    calls = [
        f'{kind}.add("{key}");'
        if kind in ("stopset", "wordStart", "wordEnd")
        else f'{kind}.put("{key}", "{value}");'
        for kind, key, value in (line.split("\t") for line in table.decode().splitlines())
    ]
    assert extract_tables("\n".join(calls).encode()) == table


def test_fetch_downloads_a_corpus_for_use_offline(data_dir, mirror, cli, monkeypatch):
    (corpus,) = CORPORA["sts.news.sr"].downloads
    mirror.files[corpus.address] = (data_dir / corpus.name).read_bytes()
    run = cli("fetch", "sts.news.sr", "--format", "json")
    (file,) = json.loads(run.out)["files"]
    assert (run.status, file["path"]) == (0, str(corpus.find()))
    assert "CC BY-NC-SA 4.0" in run.err
    monkeypatch.setenv("STSFINEGRAIN_OFFLINE", "1")
    assert len(load_corpus("sts.news.sr")) == 1192


def test_fetch_tries_everything_and_fails_if_anything_does(mirror, cli):
    run = cli("fetch")
    assert run.status == 2
    assert len(set(mirror.requests)) == run.err.count("is not here") == 36


def test_fetch_lists_the_names(mirror, cli):
    run = cli("fetch", "sts.news.sr", "srwac")
    assert (run.status, mirror.requests) == (2, [])
    assert "Choose from: sts.news.sr" in run.err
