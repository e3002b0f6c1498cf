import tracemalloc

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, with → for a tab: `write("3→a→b", "pairs.tsv", "utf-16")`."""

    def save(content, name="input.txt", encoding="utf-8"):
        if isinstance(content, str):
            content = content.replace("→", "\t").encode(encoding)
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.fixture
def peak_bytes(monkeypatch):
    """Return the most memory that Python held while a function ran."""
    monkeypatch.setattr("stsfinegrain.io.files.HEAD_SIZE", 1 << 14)  # so that small files stream

    def measure(function):
        tracemalloc.start()
        try:
            function()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure
