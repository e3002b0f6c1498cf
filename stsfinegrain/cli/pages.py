"""`stsfinegrain annotate` and `stsfinegrain senses crowd`: the commands that serve a page."""

import signal
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.options import typed
from stsfinegrain.cli.output import format_option, note, show
from stsfinegrain.io.atomic import refuse_overwriting

_WORKERS = 6
_PORT = click.IntRange(0, 65535)
_no_browser = click.option("--no-browser", is_flag=True, help="Only print the page's address.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--scale", default="0-5", metavar="LOW-HIGH", help="The scores, one digit each.")
@click.option("--guidelines", metavar="FILE", help="Your own text on what the scores mean.")
@click.option("--port", type=_PORT, default=8765, help="Loopback port; 0 for any free one.")
@_no_browser
def annotate(file: Path, scale: str, guidelines: str | None, port: int, no_browser: bool) -> None:
    """Score pairs of texts on a local page.

    FILE has two texts on each line, with a tab between them. Each score is saved into it at once,
    so give each annotator a copy of their own.
    """
    from stsfinegrain.annotation.guidelines import default_guidelines, parse_scale, read_guidelines
    from stsfinegrain.annotation.server import create_app
    from stsfinegrain.annotation.session import open_session
    from stsfinegrain.web import server as web

    scores = parse_scale(scale)
    meanings = read_guidelines(guidelines, scores) if guidelines else default_guidelines(scores)
    with open_session(file, scores) as session, web.listen(web.LOOPBACK, port) as listener:
        secrets = web.shared_secret(file)
        note(f"Annotating {file}. Scores are saved as you give them; Ctrl-C stops the server.")
        app = create_app(session, meanings, secrets)
        _serve(app, listener, secrets, None, None if no_browser else file.resolve().parent)
    note("Stopped.")


@click.command()
@click.argument("state", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--start", metavar="FILE", help="Begin a job on these paraphrase sets.")
@click.option("--serve", is_flag=True, help="Serve the page on which workers sort, until Ctrl-C.")
@click.option(
    "--invite", metavar="NAME", multiple=True, help="Admit only these, each by a secret link."
)
@click.option("--host", show_default="127.0.0.1", help="The address to listen on. Needs --invite.")
@click.option("--port", type=_PORT, default=8766, help="0 for any free one.")
@_no_browser
@click.option(
    "--answers", metavar="FILE", multiple=True, help="Workers' filled copies of the batch."
)
@click.option(
    "--batch",
    metavar="FILE",
    help="Where to write the next batch.",
    show_default="STATE's name, .batch.jsonl",
)
@click.option("--output", metavar="FILE", help="Write the clusters so far as reference clusters.")
@click.option(
    "--workers",
    type=int,
    help="Accepted answers that close a round.",
    show_default="6, or all the invited if they are fewer",
)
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
def crowd(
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
    from stsfinegrain.senses.crowd import files, server
    from stsfinegrain.senses.crowd.job import worker_name
    from stsfinegrain.web import server as web

    batch = batch or state.with_suffix(".batch.jsonl")
    links = state.with_suffix(".links.json") if invite else None
    refuse_overwriting([state, batch, output, links], [start, rules["bogus_words"], *answers])
    if not start and (flags := typed(rules)):
        raise click.UsageError(f"{flags[0]} goes with --start. Leave it out.")
    if not serve and (flags := typed(["invite", "host", "port", "no_browser"])):
        raise click.UsageError(f"{flags[0]} goes with --serve. Leave it out.")
    if host is not None and not invite:
        raise click.UsageError(
            "With --host, each worker needs a secret link. Give --invite NAME for each of them."
        )
    invited: list[str] = []
    for name in invite:
        invited.append(worker_name(name, invited))
    n_invited = len(set(invited))
    if rules["workers"] is None:
        rules["workers"] = min(n_invited or _WORKERS, _WORKERS)

    # The port comes first, so that a run that cannot serve writes nothing.
    with web.listen(host or web.LOOPBACK, port) if serve else nullcontext() as listener:
        with files.locked(state):
            if start and state.exists():
                raise click.UsageError(f"{state} exists. Leave out --start, or name a new file.")
            job = files.start_job(start, **rules) if start else files.load_job(state)
            if 0 < n_invited < job.workers:
                raise click.UsageError(
                    f"A round of this job needs {job.workers} answers, so it would never close. "
                    f"Invite {job.workers} workers, or start a job with --workers {n_invited}."
                )
            counts = [f"{path}: {files.receive_answers(job, path)}." for path in answers]
            if listener:
                secrets = (
                    web.personal_secrets(invited, links) if links else web.shared_secret(state)
                )
            files.write_files(job, state, batch, output)
        for line in counts:
            note(line)
        if listener:
            note(f"Serving {state}. Each answer is saved as it comes; Ctrl-C stops the server.")
            app = server.create_app(state, secrets, note)
            note(f"A round closes at {job.workers} accepted answers, each from another worker.")
            for target in (target for target, sorting in job.targets.items() if sorting.ignored):
                note(f"{target} is waiting for {job.waiting_for(target, invited)}.")
            if invite:
                note("Send each worker their own link.")
            _serve(app, listener, secrets, host, None if no_browser or invite else state.parent)
            with files.locked(state):
                files.write_files(job := files.load_job(state), state, batch, output)
    is_done = job.n_done == len(job.targets)
    note("Every target is done." if is_done else f"The batch to sort is in {batch}.")
    show(format, job.summary(), job.table())


def _serve(
    app: Any, listener: Any, secrets: dict[str, str], host: str | None, folder: Path | None
) -> None:
    """Print the links and serve until Ctrl-C. With a `folder` to write in, open a browser too."""
    from stsfinegrain.web import server as web

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # which lets a save finish
    for name, secret in secrets.items():
        link = web.page_link(host or web.LOOPBACK, listener.getsockname()[1], secret)
        click.echo(f"{name}\t{link}" if name else link)
    web.serve(app, listener, link, folder)
