import pytest

from stsfinegrain import Scorer, explain


def checked(a, b):
    conflicts = explain(a, b, scorer=Scorer.bundled("ensemble")).conflicts
    assert all(conflict.found_by == "check" for conflict in conflicts)
    return [conflict[:3] for conflict in conflicts]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Paket je stigao.", "Paket nije stigao.", ("negation", "", "nije")),
        ("Штампач не ради", "Stampac radi", ("negation", "ne", "")),
        ("Kafa sa šećerom", "Kafa bez šećera", ("negation", "", "bez")),
        ("Plata je 85.000 dinara", "Plata je 35 000 dinara", ("number", "85000", "35000")),
        ("Dolazim u petak", "Dolazim u četvrtak", ("number", "petak", "četvrtak")),
        ("Ispit je 7.6.2025.", "Ispit je 7. jula 2025.", ("number", "juna", "jula")),
        ("Ima dvadeset pet godina", "Ima 26 godina", ("number", "dvadeset pet", "26")),
    ],
)
def test_a_check_names_the_words_in_either_order(a, b, expected):
    kind, first, second = expected
    assert checked(a, b) == [expected]
    assert checked(b, a) == [(kind, second, first)]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Pušenje nije dozvoljeno", "Pušenje je zabranjeno"),
        ("Nemam novca", "Ostao sam bez novca"),
        ("U Nišu pada kiša", "Nad Nišem pada kiša"),
        ("Ima dvadeset pet godina", "Ima 25 godina"),
        ("Stan od 45 kvadrata", "Mali stan"),
    ],
)
def test_agreement_is_no_conflict(a, b):
    assert checked(a, b) == []
