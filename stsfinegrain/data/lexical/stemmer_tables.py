"""The stemmers' suffix tables. They are under the GPL, so they are fetched and never bundled."""

import re

from stsfinegrain.io.downloads import Download
from stsfinegrain.io.textfiles import read_lines

Tables = dict[str, list[tuple[str, str]]]

_FOLDER = "vukbatanovic/SCStemmers/258ad3b6500056be62b3de44772f04c4e4d62df4/src/weka/core/stemmers"
_BLOCK_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_LINE_COMMENT = re.compile(r"//[^\r\n]*")
_ENTRY = re.compile(
    r"\b(rules|dictionary|transformations|stopset|wordStart|wordEnd)\s*\.\s*(?:put|add)"
    r'\s*\(\s*"([^"]*)"\s*(?:,\s*"([^"]*)"\s*)?\)'
)


def extract_tables(java: bytes) -> bytes:
    """Turn the `put` and `add` calls of an SCStemmers source file into `table key value` rows."""
    code = _LINE_COMMENT.sub("", _BLOCK_COMMENT.sub("", java.decode()))
    return "".join("\t".join(entry) + "\n" for entry in _ENTRY.findall(code)).encode()


def _published(name: str, authors: str, java: str, java_sha256: str, sha256: str) -> Download:
    citation = f"the stemmer of {authors}, as in Batanović's SCStemmers."
    address = f"{_FOLDER}/{java}.java"
    return Download(
        f"stemmers/{name}.tsv", address, sha256, "GPL-3.0", citation, extract_tables, java_sha256
    )


STEMMER_TABLES = {
    "ljubesic-pandzic": _published(
        "ljubesic-pandzic",
        "Ljubešić and Pandžić",
        "LjubesicPandzicStemmer",
        "e8557837e560b758ff2fd6a0723d1d9986ab7f225673df98bc46be07f5391b2f",
        "70e374820328f8fd8cc3cb3eaaa1c375a22355a64245adede0342b38217e2086",
    ),
    "keselj-sipka-greedy": _published(
        "keselj-sipka-greedy",
        "Kešelj and Šipka",
        "KeseljSipkaStemmerGreedy",
        "b3fcf0a7a144fb13837c524628c1ee0e8b113956589881b43f1e8788956d260e",
        "9be4bf65e18f65357495628445b1ee2d59bebb416877fdb9cd37f352a3c4a87c",
    ),
    "keselj-sipka-optimal": _published(
        "keselj-sipka-optimal",
        "Kešelj and Šipka",
        "KeseljSipkaStemmerOptimal",
        "7db24c7d0215a4a97d63c04a2f7da5295527ecc0578f6c803473072422f21f4d",
        "67a1b3149ee50b13bc908754286bc643e5ef806edf7cb248659a5e83c2bf4694",
    ),
    "milosevic": _published(
        "milosevic",
        "Milošević",
        "MilosevicStemmer",
        "90f55f7815a9fabe0f0adf1bd0c94c26ef7797cc27e62ac6c58e59b60d7bb34c",
        "52163ad8b743b0edb7bd7659f84e7ae01f3cec55ad29668d3c5eff9502d9e661",
    ),
}


def load_tables(stemmer: str) -> Tables:
    """Return the (key, value) rows of each of a stemmer's tables, downloading them if need be."""
    tables: Tables = {}
    for _, line in read_lines(STEMMER_TABLES[stemmer].fetch()):
        table, key, value = line.split("\t")
        tables.setdefault(table, []).append((key, value))
    return tables
