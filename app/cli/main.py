"""The `volterrafaces` command. Commands import what is heavy when they run, so that it starts quickly."""

import os
import sys

import typer

from app.cli import service
from app.errors import ProductError

cli = typer.Typer(
    help="Enroll faces and identify them.", no_args_is_help=True, pretty_exceptions_enable=False
)
for command in (service.serve, service.worker, service.migrate, service.backup):
    cli.command()(command)


def main() -> None:
    # Work is spread over requests and patches, where BLAS's own threads would only contend.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        cli()
    except ProductError as error:
        typer.echo(f"Error: {error.detail}", err=True)
        sys.exit(1)
