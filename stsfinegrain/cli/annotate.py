"""`stsfinegrain annotate`: score pairs of texts on a local page."""

import click

from stsfinegrain.cli.output import note
from stsfinegrain.cli.serving import no_browser_option, serve_until_stopped


@click.command("annotate")
@click.argument("file")
@click.option("--scale", default="0-5", metavar="LOW-HIGH", help="The scores, one digit each.")
@click.option("--guidelines", metavar="FILE", help="Your own text on what the scores mean.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, help="Loopback port; 0 for any free one."
)
@no_browser_option
def command(file: str, scale: str, guidelines: str | None, port: int, no_browser: bool) -> None:
    """Score pairs of texts on a local page.

    FILE has two texts on each line, with a tab between them. Each score is saved into it at once,
    so give each annotator a copy of their own.
    """
    from stsfinegrain.annotation.guidelines import default_guidelines, parse_scale, read_guidelines
    from stsfinegrain.annotation.server import create_app
    from stsfinegrain.annotation.session import open_session
    from stsfinegrain.web.listening import listen, page_address

    scores = parse_scale(scale)
    meanings = read_guidelines(guidelines, scores) if guidelines else default_guidelines(scores)
    with (
        open_session(file, scores) as session,
        listen(create_app(session, meanings), port) as server,
    ):
        address = page_address(server.host, server.port)
        note(f"Annotating {file}. Scores are saved as you give them; Ctrl-C stops the server.")
        serve_until_stopped(server, [address], None if no_browser else address)
    note("Stopped.")
