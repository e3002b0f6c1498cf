"""The corpora that can be asked for by name."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from stsfinegrain.data.bundled_resources import SAMPLE
from stsfinegrain.data.corpora import qrev, sources, tatoeba, xnli, xsid
from stsfinegrain.data.corpora.choices import Item
from stsfinegrain.io.downloads import Download


@dataclass(frozen=True)
class KnownCorpus:
    """A corpus in published `downloads`, or in a `bundled` file. Declaring it reads nothing.

    Without `build` it is one pair file. With it, it is made from the lines of the downloads, and
    `source_texts` finds every text in those. The last `n_test` pairs are its fixed test part.
    """

    description: str
    scale: tuple[float, float]
    downloads: tuple[Download, ...] = ()
    _: KW_ONLY
    fingerprint: str | None = None
    bundled: Path | None = None
    build: Callable[..., list[Item]] | None = None
    source_texts: Callable[..., list[str]] | None = None
    n_test: int = 0
    grouped_by_first_text: bool = False
    has_sentences_of: str | None = None

    @property
    def licence(self) -> str:
        """The terms on which it may be used."""
        return self.downloads[0].licence if self.downloads else "MIT"

    @property
    def download(self) -> Download:
        """The first file, which for a pair file is the only one."""
        return self.downloads[0]

    def read_lines(self) -> list[list[str]]:
        """Fetch the files, and return the lines of each."""
        # paraphrase.sr has a byte order mark in the middle of a file.
        texts = (file.fetch().read_text("utf-8").replace("\ufeff", "") for file in self.downloads)
        return [[line.strip() for line in text.removesuffix("\n").split("\n")] for text in texts]


def _paraphrases(*parts: list[str]) -> list[Item]:
    rows = ((n, line.split("\t")) for lines in parts for n, line in enumerate(lines, 1))
    return [Item(n, a.strip(), b.strip(), float(label)) for n, (label, a, b) in rows]


CORPORA = {
    "sts.news.sr": KnownCorpus(
        "1,192 pairs of news sentences, scored by five annotators",
        (0, 5),
        sources.STS_NEWS,
        fingerprint="4b8e26c773502a9a70d671645d094a5fac9d14df610097bb2638aabc1f3f0744",
        has_sentences_of="paraphrase.sr",
    ),
    "clss.phrase-sentence": KnownCorpus(
        "1,000 pairs of a phrase and a news sentence, scored by five annotators",
        (0, 4),
        sources.CLSS[:1],
        fingerprint="16d3414567f0cbc3b32f4a55837ce10880c4e15572090fea0580bd1bfe90040a",
    ),
    "clss.sentence-paragraph": KnownCorpus(
        "1,000 pairs of a sentence and a news paragraph, scored by five annotators",
        (0, 4),
        sources.CLSS[1:],
        fingerprint="e20a375eb9ba58f938352775fa9b005b0c2c6bf2fe0a2351fc89c372a1c0c29e",
    ),
    "paraphrase.sr": KnownCorpus(
        "835 training and 359 test pairs of news sentences, labelled 0 or 1",
        (0, 1),
        sources.PARAPHRASE,
        fingerprint="0a157438d469ad50dce7a87885b275a9930d3d1010bcca570a2c7f8b9b36ebb8",
        build=_paraphrases,
        n_test=359,
        has_sentences_of="sts.news.sr",
    ),
    "tatoeba.sr": KnownCorpus(
        "460 everyday sentences, each with its paraphrase among 5 candidates",
        (0, 1),
        sources.TATOEBA,
        fingerprint="8bdc5222eb676db77e25396f1c8088fcd7d3ca4a6a8a707a82af8a06c5e8b9a4",
        build=tatoeba.build,
        source_texts=tatoeba.source_texts,
    ),
    "xsid.sr": KnownCorpus(
        "443 requests to an assistant, each with an example of its intent among 15",
        (0, 1),
        sources.XSID,
        fingerprint="572c34dbbc83b30b5809957501992c9409a10886709a6ec1edf9c6fdc0782766",
        build=xsid.build,
        source_texts=xsid.source_texts,
    ),
    "qrev.sr": KnownCorpus(
        "1,057 human and machine translations of reviews, graded by marked errors",
        (0, 5),
        sources.QREV,
        fingerprint="e5c7a94672f41939d1c0f3f5098d4e5e3b6ca23cbe1467df6ba47418f58e3a9b",
        build=qrev.build,
        source_texts=qrev.source_texts,
        grouped_by_first_text=True,
    ),
    "xnli.hr": KnownCorpus(
        "1,670 Croatian premises, each with what it entails and what it contradicts",
        (0, 1),
        sources.XNLI,
        fingerprint="d9440873068773f222cdb6e265fff5ca2ec3fc9d119a0c884fb24161fc08c55c",
        build=xnli.build,
        source_texts=xnli.source_texts,
    ),
    "contrasts": KnownCorpus(
        "400 model-written, model-labelled choices between a paraphrase and a near copy",
        (0, 1),
        fingerprint="720a29906559de6844a39e5c9ee3e240d9ecf931c53362a5266cf66b8d6aa80f",
        bundled=SAMPLE.with_name("contrasts.tsv"),
    ),
    "sample": KnownCorpus(
        "model-written, model-labelled pairs that show the tool working", (0, 5), bundled=SAMPLE
    ),
}
