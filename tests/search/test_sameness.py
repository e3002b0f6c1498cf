"""With no threshold, `dedupe` removes a row only if it says the same as one that stays."""

import pytest

from stsfinegrain import Scorer, dedupe, explain, load_corpus

FOOTER = (
    " Ukoliko imate dodatnih pitanja, stojimo vam na raspolaganju svakog radnog dana. Ovaj dopis je"
    " sačinjen elektronski i punovažan je bez pečata i potpisa. Zahvaljujemo na saradnji."
)
DIFFERENT = [
    (
        "Rekla je da će voz stići i da tramvaj neće krenuti.",
        "Rekla je da voz neće stići i da će tramvaj krenuti.",
    ),
    ("Majstori su rastavili orman.", "Majstori su sastavili orman."),
    ("Rizik je potcenjen.", "Rizik je precenjen."),
    ("Mi smo njih pozvali na večeru.", "Oni su nas pozvali na večeru."),
    (f"Članarina vam je istekla.{FOOTER}", f"Knjiga vam je rezervisana.{FOOTER}"),
    (f"{FOOTER} Zatvorite moj račun.{FOOTER}", f"{FOOTER} Otključajte moj račun.{FOOTER}"),
    ("Usisivač Turbo 300", "Kese za usisivač Turbo 300"),
    ("Predsednik opštine", "Vozač predsednika opštine"),
    ("Monitor Lux 27", "Monitor Lux 27 Max"),
    ("Brašno 2 kg", "Brašno 2 t"),
    ("Disk od 500 GB", "disk od 500 mb"),
    ("Rok je 3 dana", "Rok je 3 meseca"),
    ("Kotizacija je 90 £", "Kotizacija je 90 €"),
    ("Majica pamučna S", "Majica pamučna M"),
    ("pantalone veličine xs", "pantalone veličine xxl"),
    ("Krvna grupa B+", "Krvna grupa B-"),
    ("Ocena B", "Ocena B+"),
    ("Kurs za F# početnike", "Kurs za F početnike"),
    ("Ulaz 7v", "Ulaz 7g"),
    ("Temperatura je -4", "Temperatura je 4"),
    ("Voz Subotica - Vranje", "Voz Vranje - Subotica"),
    ("rečnik nemački srpski", "rečnik srpski nemački"),
    ("Prenos sa štednje na tekući", "Prenos sa tekućeg na štednju"),
    ("Autobus za Čačak", "Autobus iz Čačka"),
    ("Naručujem 3 stola i 8 stolica", "Naručujem 8 stolova i 3 stolice"),
    ("Plava košulja i siva kravata", "Siva košulja i plava kravata"),
    ("Komšija je tužio upravnika", "Komšiju je tužio upravnik"),
    ("Kasnim jer žurim", "Žurim jer kasnim"),
    ("Platio sam račun", "Platiću račun"),
    ("Čemu služi <span> element?", "Čemu služi <section> element?"),
    ('Uputstvo je <a href="/a.pdf">ovde</a>', 'Uputstvo je <a href="/b.pdf">ovde</a>'),
    ("Ne, šaljite robu.", "Ne šaljite robu."),
    ("Spavačica je čista.", "Spavaćica je čista."),
    ("Linije 3 i 9 ne rade.", "Linije 3, 9 i 11 ne rade."),
    ("Uplata je legla?", "Uplata je legla."),
    ("Paket je poslat.", "Paket je isporučen."),
    ("Reklamacija je primljena.", "Reklamacija je prihvaćena."),
    ("Proćerdao je celu platu.", "Uštedeo je celu platu."),
    ("Tražim jeftin telefon.", "Tražim jeftiniji telefon."),
    ("Paket čeka Ivan.", "Paket čeka Ivana."),
    ("Korisnik Jovanović kasni.", "Korisnik Jovanovski kasni."),
    ("Račun je plaćen.", "Računi su plaćeni."),
    ("Treba mi metla.", "Treba mi metal."),
    ("Kada treba da pošaljem ugovor?", "Kada treba da pošalju ugovor?"),
    ("Trebalo je da učiš.", "Trebalo je da učim."),
    ("Električar je premostio brojilo.", "Električar je premestio brojilo."),
]
COPIES = [
    ("Gde je najbliži šalter?", "ГДЕ ЈЕ НАЈБЛИЖИ ШАЛТЕР"),
    ("Gde je najbliži šalter?", "gde je najblizi salter."),
    ("Štampač ne radi, šta ću?", "Stampač ne radi šta cu"),
    ("Đak je došao.", "Djak je dosao!!!"),
    ("<p>Uplata je <b>legla</b>.</p>", "Uplata je legla"),
    ("Brašno 2kg", "BRAŠNO 2 KG"),
    ("Cena je 1.500 din.", "cena je 1500 din"),
    ("Kurir dolazi sutra.", "Sutra dolazi kurir."),
    ("Sednica počinje u 9 sati u maloj sali.", "U maloj sali sednica počinje u 9 sati."),
    ("Paket 52 još nije stigao.", "Još nije stigao paket 52!"),
    ("Zaboravio sam lozinku.", "Lozinku sam zaboravio."),
    (f"Članarina vam je istekla.{FOOTER}", f"CLANARINA VAM JE ISTEKLA{FOOTER}"),
]


@pytest.mark.parametrize("name", ["general", "ensemble"])
@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_rows_that_differ_stay(a, b, name):
    found = dedupe([a, b], scorer=Scorer.bundled(name))
    assert (found.kept, found.pairs, found.groups) == ([0, 1], [], [])
    assert dedupe([a], against=[b], scorer=Scorer.bundled(name)).kept == [0]


@pytest.mark.parametrize("name", ["general", "ensemble"])
@pytest.mark.parametrize(("a", "b"), COPIES)
def test_copies_go(a, b, name):
    found = dedupe([a, b], scorer=Scorer.bundled(name))
    assert (found.kept, found.groups) == ([0], [[0, 1]])
    assert dedupe([a], against=[b], scorer=Scorer.bundled(name)).kept == []


def test_a_rewording_goes():
    assert dedupe(["Ja sam gladan.", "Gladan sam."]).kept == [0]
    assert dedupe(["Da li imate sobu?", "Imate li sobu?"]).kept == [0]
    assert dedupe(["Jesi li spreman?", "Da li si spreman?"]).kept == [0]
    assert dedupe(["Lekar je stigao.", "Doktor je stigao."]).kept == [0]


def test_a_row_with_no_marks_does_not_stand_for_two_that_differ_in_them():
    assert dedupe(["uplata je legla", "Uplata je legla?", "Uplata je legla."]).kept == [0, 2]


@pytest.mark.parametrize(
    ("a", "b", "conflict"),
    [
        ("Brašno u džaku od 2 kg", "Brašno u džaku od 2 t", ("unit", "kg", "t")),
        ("Kotizacija za skup je 90 £", "Kotizacija za skup je 90 €", ("unit", "£", "€")),
        ("Majica pamučna bela S", "Majica pamučna bela XXL", ("code", "S", "XXL")),
        ("Mašina razreda B+", "Mašina razreda B+++", ("code", "B+", "B+++")),
    ],
)
def test_a_threshold_spares_other_codes_and_units(a, b, conflict):
    assert conflict in [found[:3] for found in explain(a, b).conflicts]
    assert dedupe([a, b], 1).kept == [0, 1]
    assert dedupe([a, b], 1, ignore_conflicts=True).kept == [0]


@pytest.mark.parametrize("unit", ["2 kilograma", "2kg"])
def test_a_unit_spelled_another_way_is_no_conflict(unit):
    assert explain("Brašno od 2 kg", f"Brašno od {unit}").conflicts == []


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Hteo je da plati svoj deo računa.", "Htio je da plati svoj dio računa."),
        ("Ulaznica košta 20 dolara.", "Ulaznica košta 20 USD."),
    ],
)
def test_a_dialect_s_word_and_a_currency_s_code_are_no_conflict(a, b):
    assert explain(a, b, scorer="ensemble").conflicts == []


def test_hardly_any_near_copy_that_conflicts_is_removed():
    task = load_corpus("contrasts")
    near_copies = [
        pair for pair, is_same in zip(task.texts, task.scores, strict=True) if not is_same
    ]
    assert sum(len(dedupe(list(pair)).removed) for pair in near_copies) <= len(near_copies) // 100
