"""What the commands that serve a page share."""

import signal
import threading
from collections.abc import Iterable
from socketserver import BaseServer

import click

no_browser_option = click.option(
    "--no-browser", is_flag=True, help="Only print the page's address."
)


def serve_until_stopped(server: BaseServer, addresses: Iterable[str], browse: str | None) -> None:
    """Print the addresses, open `browse` in the user's browser, and serve until Ctrl-C."""
    import webbrowser

    # End as on Ctrl-C, which lets a save finish.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for address in addresses:
        click.echo(address)
    if browse:  # some browsers do not return until they are closed
        threading.Thread(target=webbrowser.open, args=[browse], daemon=True).start()
    server.serve_forever()
