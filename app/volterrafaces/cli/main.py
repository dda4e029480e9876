"""The `volterrafaces` command. Commands import what is heavy when they run, so that it starts quickly."""

import io
import os
import sys
from typing import Annotated

import typer

from volterrafaces.cli import archives, keys, service
from volterrafaces.cli.check import check
from volterrafaces.cli.enroll import enroll
from volterrafaces.cli.evaluate import evaluate
from volterrafaces.cli.failures import exit_code
from volterrafaces.cli.identify import identify
from volterrafaces.cli.models import models
from volterrafaces.cli.sort import sort
from volterrafaces.cli.terminal import Exit, say, warn
from volterrafaces.cli.train import train
from volterrafaces.cli.watch import watch
from volterrafaces.errors import ProductError

_HELP = """Enroll faces and identify them.

\b
  volterrafaces serve              start the service
  volterrafaces enroll people/     a folder for each person
  volterrafaces identify photo.jpg

Commands find the service by VOLTERRA_URL and VOLTERRA_API_KEY. On its own machine they need neither.
"""
_EPILOG = (
    "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 some files refused, 4 service unreachable, "
    "5 key missing or refused, 130 interrupted, 141 output closed."
)

# Plain help takes a third of the time that rich's does.
cli = typer.Typer(
    help=_HELP,
    epilog=_EPILOG,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (service.serve, enroll, sort, train, check, identify, watch, keys.console, archives.export):
    cli.command()(command)
cli.command("import")(archives.import_)
for local_command in (evaluate, service.worker, service.migrate, service.backup):
    cli.command()(local_command)
cli.add_typer(keys.keys, name="keys")
cli.add_typer(models, name="models")


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"volterrafaces {version('volterrafaces')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Work is spread over requests and patches, where BLAS's own threads would only contend.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli()
    except ProductError as error:
        warn(f"Error: {error.detail}")
        sys.exit(exit_code(error))
    except OSError as error:
        warn(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        sys.exit(Exit.FAILED)
