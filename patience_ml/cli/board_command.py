"""The command that opens the board."""

import click


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any free port.  [default: 8052, if it is free]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def board(port: int | None, no_browser: bool) -> None:
    """See, change and play decks on a local web page.

    It works offline, and only this computer can reach it. Ctrl-C stops it.
    """
    from patience_ml.board.serving import serve

    serve(port, open_browser=not no_browser)
