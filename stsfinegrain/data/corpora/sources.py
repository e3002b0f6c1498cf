"""Where the published corpora are, with their checksums, licences and citations."""
# ruff: noqa: E501

from stsfinegrain.io.downloads import Download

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
