"""Nothing that was released may disappear. Run this file to see what is not yet listed."""

import inspect
import re
from pathlib import Path

import click

import stsfinegrain
import stsfinegrain.senses
from stsfinegrain.cli.main import root
from stsfinegrain.experiments.comparison import Comparison, Difference
from stsfinegrain.experiments.result import Fold
from stsfinegrain.normalizers.base import NORMALIZERS, TAGGERS
from stsfinegrain.preprocessing.pairs import Sentence
from stsfinegrain.scoring.explanation import Explanation
from stsfinegrain.search.duplicates import Duplicates

PROMISES = Path(__file__).with_name("public_api.txt")
DOCS = " ".join(page.read_text("utf-8") for page in Path(__file__).parents[1].glob("docs/*.md"))
DOCUMENTED = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", DOCS, re.DOTALL))))
RETURNED = [Comparison, Difference, Duplicates, Explanation, Fold, Sentence]
NEVER_BUILT_BY_USERS = [*RETURNED, stsfinegrain.Corpus, stsfinegrain.Result, stsfinegrain.Scorer]


def arguments(name, function):
    for position, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.name != "self" and not argument.name.startswith("_"):
            place = "" if argument.kind is argument.KEYWORD_ONLY else f" at {position}"
            optional = "" if argument.default is argument.empty else ", optional"
            yield f"{name}({argument.name}{place}{optional})"


def members(name, owner):
    for member in {*vars(owner), *getattr(owner, "__annotations__", ())} & DOCUMENTED:
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isroutine(found := getattr(owner, member, None)) and callable(found):
                yield from arguments(f"{name}.{member}", found)


def python_api():
    for module in (stsfinegrain, stsfinegrain.senses):
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            yield name
            is_class = inspect.isclass(value)
            if is_class:
                yield from members(name, value)
            is_built = not (is_class and issubclass(value, (Exception, *NEVER_BUILT_BY_USERS)))
            if callable(value) and is_built:
                yield from arguments(name, value)
    for owner in RETURNED:
        yield from members(owner.__name__, owner)


def command_line(name="stsfinegrain", command=root):
    yield f"$ {name}"
    for option in command.params:
        if isinstance(option, click.Option):
            yield from (f"$ {name} {flag}" for flag in option.opts + option.secondary_opts)
        for choice in getattr(option.type, "choices", ()):
            yield f"$ {name} {option.opts[0]} {choice}"
    if isinstance(command, click.Group):
        for part in command.list_commands(None):
            yield from command_line(f"{name} {part}", command.get_command(None, part))


def parts():
    for name in stsfinegrain.list_models():
        yield f"model {name}"
        yield from (f"model {name} {key}" for key in stsfinegrain.make_model(name).get_params())
    for registry in (NORMALIZERS, TAGGERS):
        yield from (f"{registry.kind} {name}" for name in registry.names())


def offered():
    return {*python_api(), *command_line(), *parts()}


def promised():
    return set(PROMISES.read_text(encoding="utf-8").splitlines())


def test_every_promised_name_argument_and_flag_is_still_there():
    assert len(promised()) > 500
    assert promised() - offered() == set()


def test_the_docs_describe_every_public_name():
    assert {*stsfinegrain.__all__, *stsfinegrain.senses.__all__} - DOCUMENTED == set()


if __name__ == "__main__":
    print("\n".join(sorted(offered() - promised())))
