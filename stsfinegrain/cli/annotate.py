"""`stsfinegrain annotate`: score pairs of texts on a local page."""

import signal
import threading

import click

from stsfinegrain.cli.output import note


@click.command("annotate")
@click.argument("file")
@click.option("--scale", default="0-5", metavar="LOW-HIGH", help="The scores, one digit each.")
@click.option("--guidelines", metavar="FILE", help="Your own text on what the scores mean.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, help="Loopback port; 0 for any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(file: str, scale: str, guidelines: str | None, port: int, no_browser: bool) -> None:
    """Score pairs of texts on a local page.

    FILE has two texts on each line, with a tab between them. Each score is saved into it at once,
    so give each annotator a copy of their own.
    """
    import webbrowser

    from stsfinegrain.annotation.guidelines import default_guidelines, parse_scale, read_guidelines
    from stsfinegrain.annotation.server import LOOPBACK, create_app, listen
    from stsfinegrain.annotation.session import open_session

    scores = parse_scale(scale)
    meanings = read_guidelines(guidelines, scores) if guidelines else default_guidelines(scores)
    with (
        open_session(file, scores) as session,
        listen(create_app(session, meanings), port) as server,
    ):
        address = f"http://{LOOPBACK}:{server.port}/"
        # End as on Ctrl-C, which lets a save finish and checks for an outside edit.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        note(f"Annotating {file}. Scores are saved as you give them; Ctrl-C stops the server.")
        click.echo(address)
        if not no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    note("Stopped.")
