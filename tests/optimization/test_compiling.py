"""Kernels survive whatever has happened to numba's cache."""

import runpy

import numba
import pytest

SOURCE = """
from stsfinegrain.optimization.compiling import kernel

@kernel()
def double(x):
    if x < 0:
        raise ValueError("negative")
    return 2 * x
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Give a function that returns the kernel as a new process would have it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    __import__("doubling")  # numba looks the module up when it reads the cache
    return lambda: runpy.run_path(str(tmp_path / "doubling.py"), run_name="doubling")["double"]


def test_kernels_are_kept_in_our_cache(fresh, tmp_path, private_cache, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert fresh()(2) == 4
    assert list(private_cache.rglob("*.nbc"))
    assert not list(tmp_path.rglob("*.nb?"))
    assert not numba.config.CACHE_DIR


def test_kernels_are_not_kept_where_others_could_replace_them(fresh, private_cache, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    private_cache.chmod(0o777)
    assert fresh()(2) == 4
    assert not list(private_cache.rglob("*.nb?"))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_an_empty_or_cut_cache_file_is_written_again(fresh, tmp_path, suffix, share):
    assert fresh()(2) == 4
    (file,) = tmp_path.rglob(f"*.{suffix}")
    size = file.stat().st_size
    file.write_bytes(file.read_bytes()[: int(share * size)])

    assert fresh()(3) == 6
    assert file.stat().st_size > 0.9 * size
    fixed = file.stat().st_mtime_ns
    assert fresh()(4) == 8
    assert file.stat().st_mtime_ns == fixed


def test_a_cache_that_can_be_neither_read_nor_written_is_done_without(fresh, tmp_path):
    fresh()(2)
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert fresh()(3) == 6


def test_a_kernels_own_error_is_raised(fresh):
    with pytest.raises(ValueError, match="negative"):
        fresh()(-1)
