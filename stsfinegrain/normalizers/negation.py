"""Negation words, and the marking of the token that follows one."""

from collections.abc import Sequence

PREFIX = "NE_"

# The paper gives no list. This one has the particles and the verbs with a fused negation.
_SERBIAN = """
    ne ni niti nisam nisi nije nismo niste nisu neću nećeš neće nećemo nećete
    nemam nemaš nema nemamo nemate nemaju nemoj nemojmo nemojte
"""
_ENGLISH = """
    no not never neither nor cannot n't isn't aren't wasn't weren't don't doesn't didn't
    hasn't haven't hadn't can't couldn't won't wouldn't shouldn't
"""
NEGATIONS = {"sr": frozenset(_SERBIAN.split()), "en": frozenset(_ENGLISH.split())}


def mark_negation(tokens: Sequence[str], words: Sequence[str], language: str) -> tuple[str, ...]:
    """Prefix each token whose surface word comes straight after a negation word.

    >>> mark_negation(["nij", "doš", "kuć"], ["nije", "došao", "kući"], "sr")
    ('nij', 'NE_doš', 'kuć')
    """
    return tuple(
        PREFIX + token if before.lower() in NEGATIONS[language] else token
        for token, before in zip(tokens, ["", *words], strict=False)
    )
