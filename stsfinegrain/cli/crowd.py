"""`stsfinegrain senses crowd`: have people sort paraphrases by word sense."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from stsfinegrain.cli.output import format_option, note, show
from stsfinegrain.cli.serving import no_browser_option, serve_until_stopped
from stsfinegrain.io.atomic import refuse_overwriting

if TYPE_CHECKING:
    from stsfinegrain.senses.crowd.job import Job


@click.command("crowd")
@click.argument("state", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--start", metavar="FILE", help="Begin a job on these paraphrase sets.")
@click.option("--serve", is_flag=True, help="Serve the page on which workers sort, until Ctrl-C.")
@click.option(
    "--invite", metavar="NAME", multiple=True, help="Admit only these, each by a secret link."
)
@click.option("--host", show_default="127.0.0.1", help="The address to listen on. Needs --invite.")
@click.option("--port", type=click.IntRange(0, 65535), default=8766, help="0 for any free one.")
@no_browser_option
@click.option(
    "--answers", metavar="FILE", help="Workers' filled copies of the batch.", multiple=True
)
@click.option(
    "--batch",
    metavar="FILE",
    help="Where to write the next batch.",
    show_default="STATE's name, .batch.jsonl",
)
@click.option("--output", metavar="FILE", help="Write the clusters so far as reference clusters.")
@click.option("--workers", default=6, help="Accepted answers that close a round.")
@click.option("--agreement", default="0.6", metavar="SHARE", help="The share of them that decides.")
@click.option(
    "--authors-rule",
    is_flag=True,
    help="Judge workers by the stricter rule of the authors' program.",
)
@click.option(
    "--language",
    type=click.Choice(["sr", "en"]),
    default="sr",
    help="The language of the bogus words.",
)
@click.option(
    "--bogus-words", metavar="FILE", help="Your own unrelated words, to plant in the batches."
)
@click.option("--seed", default=0, help="For the choice of bogus words.")
@format_option
def command(
    state: Path,
    start: str | None,
    serve: bool,
    invite: tuple[str, ...],
    host: str | None,
    port: int,
    no_browser: bool,
    answers: tuple[str, ...],
    batch: str | Path | None,
    output: str | None,
    format: str,
    **rules: Any,
) -> None:
    """Have people sort paraphrases, and keep what they agree on.

    STATE is the job's file. Make it with --start, which also fixes the rules. Then --serve the
    workers' page, or give each round's --answers as files, until every target is done.
    """
    batch = batch or state.with_suffix(".batch.jsonl")
    links = state.with_suffix(".links.json")
    written = [state, batch, output, links if invite else None]
    refuse_overwriting(written, [start, rules["bogus_words"], *answers])
    if not start:
        _refuse_without("--start", rules)
    if not serve:
        _refuse_without("--serve", ["invite", "host", "port", "no_browser"])
    if host is not None and not invite:
        raise click.UsageError(
            "With --host, each worker needs a secret link. Give --invite NAME for each of them."
        )

    job = _update(state, batch, output, start, rules, answers)
    if serve:
        _serve(state, links, invite, host, port, no_browser)
        job = _update(state, batch, output)
    is_done = job.n_done == len(job.targets)
    note("Every target is done." if is_done else f"The batch to sort is in {batch}.")
    show(format, job.summary(), job.table())


def _update(
    state: Path,
    batch: str | Path,
    output: str | None,
    start: str | None = None,
    rules: dict[str, Any] | None = None,
    answers: tuple[str, ...] = (),
) -> "Job":
    """Begin or open the job, take in answers, and bring its files up to date."""
    from stsfinegrain.senses.crowd import files
    from stsfinegrain.senses.wordsets import write_reference_clusters

    with files.sole_use(state):
        if start and state.exists():
            raise click.UsageError(f"{state} exists. Leave out --start, or name a new file.")
        job = files.start_job(start, **rules or {}) if start else files.load_job(state)
        fates = [files.receive_answers(job, path) for path in answers]
        files.save_job(job, state)
        files.write_batch(job, batch)
        if output:
            write_reference_clusters({t: s.clusters for t, s in job.targets.items()}, output)

    for path, counts in zip(answers, fates, strict=True):
        summary = ", ".join(f"{count} {fate}" for fate, count in sorted(counts.items()))
        note(f"{path}: {summary or 'no answers'}.")
    return job


def _serve(
    state: Path, links: Path, invited: Iterable[str], host: str | None, port: int, no_browser: bool
) -> None:
    from stsfinegrain.senses.crowd.dispatch import Dispatcher
    from stsfinegrain.senses.crowd.names import invite
    from stsfinegrain.senses.crowd.server import create_app
    from stsfinegrain.web.listening import LOOPBACK, listen, page_address

    secrets = invite(invited, links) if invited else None
    with listen(create_app(Dispatcher(state, note), secrets), port, host or LOOPBACK) as server:
        address = page_address(server.host, server.port)
        note(f"Serving {state}. Each answer is saved as it comes; Ctrl-C stops the server.")
        if secrets:
            note("Send each worker their own link.")
            lines = [f"{name}\t{address}#{secret}" for name, secret in secrets.items()]
            serve_until_stopped(server, lines, None)
        else:
            serve_until_stopped(server, [address], None if no_browser else address)


def _refuse_without(option: str, names: Iterable[str]) -> None:
    source = click.get_current_context().get_parameter_source
    for name in names:
        if source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} goes with {option}. Leave it out.")
