"""Other people's corpora and stemmer tables: addresses, checksums, licences and citations."""
# ruff: noqa: E501

import re

from stsfinegrain.io.downloads import Download
from stsfinegrain.io.files import read_lines

Tables = dict[str, list[tuple[str, str]]]

_NON_COMMERCIAL = "CC BY-NC-SA 4.0"


def _files(
    folder: str, address: str, licence: str, citation: str, checksums: dict[str, str]
) -> tuple[Download, ...]:
    """Declare the files under an address. Each is kept in `folder`, under its published name."""
    return tuple(
        Download(folder + path.split("/")[-1], f"{address}/{path}", sha256, licence, citation)
        for path, sha256 in checksums.items()
    )


STS_NEWS = _files(
    "",
    "vukbatanovic/STS.news.sr/4724b1f03f38ace15f849d1dece198d8fa533534",
    _NON_COMMERCIAL,
    'Batanović, Cvetanović and Nikolić, "Fine-grained Semantic Textual Similarity for Serbian" (LREC 2018).',
    {"STS.news.sr.txt": "e9bcb3a0254c5a660ad7fee5ae5e97ef467fe33a10c7b581d53ea9f8482326c4"},
)
CLSS = _files(
    "",
    "vukbatanovic/CLSS.news.sr/97fc4a09f8bf703ef9638b0cd73d4b86be0333c3",
    _NON_COMMERCIAL,
    "CLSS.news.sr, by Batanović and Miličević Petrović (LREC 2022).",
    {
        "CLSS.news.sr.phrase-sentence.txt": "ea2438d5835489122f7a2fdf4a822282e36cacbde2dbced181aebabb5644c7fd",
        "CLSS.news.sr.sentence-paragraph.txt": "b615e056395fb0a176aab970d71241f9474c6fd2edd5338bdb73c9534440f33f",
    },
)
PARAPHRASE = _files(
    "paraphrase.sr/",
    "vukbatanovic/paraphrase.sr/d2ef63657e34028978bf2a4a1662deef42c6ab91",
    _NON_COMMERCIAL,
    "paraphrase.sr, by Batanović, Furlan and Nikolić (2011).",
    {
        "paraphrase.sr.train.txt": "cc389369dead2f1486ccf47513e0c891b7dc44851c051a55646c4783cd969873",
        "paraphrase.sr.test.txt": "b52271098fc9cac2e6f2f202dab5fccbdccb1ad48bbee56edf76584f10b7508d",
    },
)
TATOEBA = _files(
    "tatoeba/",
    "Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/datasets/helsinki_nlp/tatoeba/testsets/eng-hbs",
    "CC BY 2.0 FR",
    "Tatoeba's volunteers, and the Tatoeba Challenge (Tiedemann, 2020).",
    {
        "tatoeba-test-v2021-08-07.eng": "0cca79fceca3061adeeaa53733627f4b37b3cacc3bc4ac013612555b6453631d",
        "tatoeba-test-v2021-08-07.hbs": "e4d3f555ac5eedf56c9f9787dff54b3b5c197321090305d196d8407c4ae89df9",
        "tatoeba-test-v2021-08-07.hbs.labels": "642edd22c3319583c0a1897ac19406d0c6fba7242e39110b6488cefedfaeffd3",
    },
)
XSID = _files(
    "xsid/",
    "mainlp/xsid/761d926c3f2e9f6bea13192d2f39cec1d04d9777/data/xSID-0.7",
    "CC BY-SA 4.0",
    "xSID, by van der Goot and others (NAACL 2021).",
    {
        "sr.valid.conll": "ef9f1c3368b33f7b5ef2b131eb3940e7c3b538785898486c7084333dcc182b32",
        "sr.test.conll": "71532ab938ba3b4fde92ff613517ced9424aea4cb7ce7b0e291b394035a93cd5",
    },
)
QREV = _files(
    "qrev/",
    "m-popovic/QRev-annotations/0196d58bf99eabfebaa72ca28fa1b16a8a71fb5c",
    "CC BY",
    "QRev, by Popović (COLING 2020).",
    {
        "src+hyp+ref/en.src.txt": "43a391cf1bdd0e53268b7979e7ef96b6c2867f63c1062d2956f31dff9e4994a5",
        "src+hyp+ref/sr.ref.txt": "066798b49395fe235be3305c3209b73dc456a54dd2282fd19828a796c2e70aca",
        "src+hyp+ref/en-sr.amazon.hyp.txt": "ad195933af012158ad45ecebf1d0254f5238aaa49e7e3d8caadf0ada5c1484df",
        "second-round/R2_en-sr_amazon_adequacy-issue-types.en.txt": "db4e25109d33d9c8a22ab6461a39e575372528f6e6fd440d3cae30453099a9d3",
        "second-round/R2_en-sr_amazon_adequacy-issue-types_e1.txt": "2b4a535c493f793b6f293ae89dbf88e6353fde2fc741950fd859a0bddd74acdf",
        "second-round/R2_en-sr_amazon_adequacy-issue-types_e2.txt": "b09ac2defb0d458fd880613fcc15b2e25ca05bedadcfbef454e6411636311483",
        "src+hyp+ref/en-sr.bing.hyp.txt": "88f9d552f733d8d429473740af2ae736b67e4e66316ad27fef200818841459e8",
        "second-round/R2_en-sr_bing_adequacy-issue-types.en.txt": "945c5a4c10cd68a0f32a886a5068f90cdc89e4cd045ff6177d94954013f0a9a4",
        "second-round/R2_en-sr_bing_adequacy-issue-types_e1.txt": "8439b34a3b8fc8c6f4013f7de9bcbf2c3c44894b09eafe946b2cfc2a37ad5108",
        "second-round/R2_en-sr_bing_adequacy-issue-types_e2.txt": "f8ef6ad40c1e910b39da05d12c067772522e22247e60a9324d38e2c731464d68",
        "src+hyp+ref/en-sr.google.hyp.txt": "25b48bbda529129793fce54fd17eaeea276fd8b321baaa8fc5c58309bbd7b498",
        "second-round/R2_en-sr_google_adequacy-issue-types.en.txt": "371abb0c5c67590152151a51036f5a79e93558fe365fe2bb2836b08423851775",
        "second-round/R2_en-sr_google_adequacy-issue-types_e1.txt": "b4f083e514b2c2b3391dc7f92ade553c301d925c2fb29b1280ee146b5b118aa8",
        "second-round/R2_en-sr_google_adequacy-issue-types_e2.txt": "603b43a2b7778eaf6022ce238c1d7dc8e2a6282425610c50d66504eaa0518740",
    },
)
XNLI = _files(
    "c-xnli/",
    "lobadic/C-XNLI/f16fb6927039746358766875877366e9dd07a104/data",
    "CC BY-NC 4.0",
    "XNLI (Conneau and others, 2018), in Croatian as C-XNLI (Obadić and others, 2023).",
    {"xnli.test.hr.csv": "720833119a97c8019f2714f860ca1069407ac87957ff07e2d7670bbe4a641c7b"},
)

# The stemmers' suffix tables are under the GPL, so they are fetched and never bundled.
_STEMMERS = (
    "vukbatanovic/SCStemmers/258ad3b6500056be62b3de44772f04c4e4d62df4/src/weka/core/stemmers"
)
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


def _stemmer(name: str, authors: str, java: str, java_sha256: str, sha256: str) -> Download:
    citation = f"the stemmer of {authors}, as in Batanović's SCStemmers."
    address = f"{_STEMMERS}/{java}.java"
    return Download(
        f"stemmers/{name}.tsv", address, sha256, "GPL-3.0", citation, extract_tables, java_sha256
    )


STEMMER_TABLES = {
    "ljubesic-pandzic": _stemmer(
        "ljubesic-pandzic",
        "Ljubešić and Pandžić",
        "LjubesicPandzicStemmer",
        "e8557837e560b758ff2fd6a0723d1d9986ab7f225673df98bc46be07f5391b2f",
        "70e374820328f8fd8cc3cb3eaaa1c375a22355a64245adede0342b38217e2086",
    ),
    "keselj-sipka-greedy": _stemmer(
        "keselj-sipka-greedy",
        "Kešelj and Šipka",
        "KeseljSipkaStemmerGreedy",
        "b3fcf0a7a144fb13837c524628c1ee0e8b113956589881b43f1e8788956d260e",
        "9be4bf65e18f65357495628445b1ee2d59bebb416877fdb9cd37f352a3c4a87c",
    ),
    "keselj-sipka-optimal": _stemmer(
        "keselj-sipka-optimal",
        "Kešelj and Šipka",
        "KeseljSipkaStemmerOptimal",
        "7db24c7d0215a4a97d63c04a2f7da5295527ecc0578f6c803473072422f21f4d",
        "67a1b3149ee50b13bc908754286bc643e5ef806edf7cb248659a5e83c2bf4694",
    ),
    "milosevic": _stemmer(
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
