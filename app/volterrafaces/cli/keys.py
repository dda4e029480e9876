"""`volterrafaces keys` and `volterrafaces console`."""

import sys
from typing import Annotated, Literal
from urllib.parse import quote
from uuid import UUID

import typer

from volterrafaces.cli.options import JsonOption, UrlOption
from volterrafaces.cli.terminal import say, say_json, say_table, warn

keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@keys.command()
def create(
    role: Annotated[
        Literal["identify", "write", "admin"],
        typer.Option(help="identify only asks who is in an image. write also enrolls. admin does all."),
    ] = "identify",
    collection: Annotated[
        str | None, typer.Option("--collection", "-c", metavar="NAME", help="The only collection it may use.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="What the key is for.")] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Make a key. Only the key itself goes to stdout."""
    from volterrafaces.cli.client import connect

    with connect(url) as client:
        made = client.keys.create(role, collection=collection, label=label)
    if as_json:
        say_json(made)
    else:
        warn(f"Made the {role} key with the id {made.id}. Copy it now: it is never shown again.")
        say(made.key)


@keys.command("list")
def list_keys(as_json: JsonOption = False, url: UrlOption = None) -> None:
    """List the keys, but for the configured admin key."""
    from volterrafaces.cli.client import connect

    with connect(url) as client:
        items = list(client.keys)
    if as_json:
        say_json(items)
    else:
        rows = [
            (key.id, key.role, key.collection or "(all)", f"{key.created_at:%Y-%m-%d}", key.label or "")
            for key in items
        ]
        say_table([("Id", "Role", "Collection", "Created", "Label"), *rows])


@keys.command()
def revoke(
    id: Annotated[UUID, typer.Argument(help="The id that `keys list` shows.")], url: UrlOption = None
) -> None:
    """Stop a key from working, on every replica at once."""
    from volterrafaces.cli.client import connect

    with connect(url) as client:
        client.keys.revoke(str(id))
    say(f"Revoked the key {id}.")


def console(
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it too, if in a terminal.")] = True,
    url: UrlOption = None,
) -> None:
    """Open the web console, signed in.

    The link that it prints holds the key.
    """
    from volterrafaces.cli.client import connect

    with connect(url) as client:
        client.me()
    link = f"{client.connection.url}/#key={quote(client.connection.key, safe='')}"
    say(link)
    if browser and sys.stdout.isatty():
        typer.launch(link)
