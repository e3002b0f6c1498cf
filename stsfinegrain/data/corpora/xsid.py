"""`xsid.sr`: match a request to an assistant with the one example that has its intent."""

from collections.abc import Iterator

from stsfinegrain.data.corpora.choices import Item, candidates


def build(validation: list[str], test: list[str]) -> list[Item]:
    """Make the task from the lines of the two published files."""
    answers: dict[str, str] = {}
    for _, text, intent in _requests(validation):
        answers.setdefault(intent, text)
    items, used = [], set(answers.values())
    for line, text, intent in _requests(test):
        if intent in answers and text not in used:
            used.add(text)
            wrong = [answer for other, answer in answers.items() if other != intent]
            items += candidates(line, text, answers[intent], wrong)
    return items


def source_texts(validation: list[str], test: list[str]) -> list[str]:
    """Return every request."""
    return [text for lines in (validation, test) for _, text, _ in _requests(lines)]


def _requests(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each request's line, text and intent."""
    for number, line in enumerate(lines, 1):
        key, _, value = line.partition(" = ")
        if key == "# text":
            request = number, value.strip()
        elif key == "# intent":
            yield *request, value.strip()
