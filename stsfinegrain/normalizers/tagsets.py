"""The part-of-speech classes that the POS models weigh, and their coarser groups."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class TagSet:
    """Classes in index order, the classes of each group, and how a tag names its class."""

    classes: tuple[str, ...]
    groups: dict[str, list[str]]
    class_of: Callable[[str], str]

    def group_indices(self) -> list[int]:
        """Return the index of each class's group."""
        found = {name: i for i, names in enumerate(self.groups.values()) for name in names}
        return [found[name] for name in self.classes]


def _multext_class(tag: str) -> str:
    if tag.startswith(("S", "I", "Y")):
        return tag[0]
    name = "M_" + tag[2:3] if tag.startswith("M") else tag[:2]
    return name if name in MULTEXT_EAST.classes else "X"


def _penn_class(tag: str) -> str:
    return tag if tag in PENN.classes else "SYM"


def _groups(**groups: str) -> dict[str, list[str]]:
    return {group: names.split() for group, names in groups.items()}


_MULTEXT_CLASSES = (
    "Nc Np Vm Va Ag As Ap Pp Pd Pi Ps Pq Px Rg Rr S Cc Cs M_c M_o M_m M_s Qz Qq Qo Qr I Y X"
)
MULTEXT_EAST = TagSet(
    tuple(_MULTEXT_CLASSES.split()),
    _groups(
        nouns="Nc Np",
        verbs="Vm Va",
        adjectives="Ag As Ap",
        pronouns="Pp Pd Pi Ps Pq Px",
        adverbs="Rg Rr",
        numerals="M_c M_o M_m M_s",
        other="S Cc Cs Qz Qq Qo Qr I Y X",
    ),
    _multext_class,
)

_PENN_GROUPS = _groups(
    verbs="VB VBD VBG VBN VBP VBZ MD RP",
    nouns="NN NNS NNP NNPS CD",
    adverbs="RB RBR RBS WRB",
    adjectives="JJ JJR JJS",
    pronouns="PRP PRP$ WP WP$",
    other="CC DT EX FW IN LS PDT POS SYM TO UH WDT",
)
PENN = TagSet(
    tuple(name for names in _PENN_GROUPS.values() for name in names), _PENN_GROUPS, _penn_class
)

TAG_SETS = {"sr": MULTEXT_EAST, "en": PENN}
