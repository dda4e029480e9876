"""The commands that run the service or touch its database directly."""

import os
import signal
import socket
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from volterrafaces.errors import InvalidError
from volterrafaces.networks.files import missing_files, pull_command

# With the worker's own grace, this stays under the 30 seconds that orchestrators commonly allow.
_DRAIN_SECONDS = 20


def migrate() -> None:
    """Bring the database's schema up to date."""
    from volterrafaces.server.config import load_settings
    from volterrafaces.server.db import migrations
    from volterrafaces.server.db.connect import open_database

    with closing(open_database(load_settings().database)) as database:
        migrations.migrate(database)


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise InvalidError("address_unusable", f"Cannot listen on {host}:{port}. {cause}.") from None


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes answer requests.")] = 1,
    trainer: Annotated[bool, typer.Option(help="Run a training worker too.")] = True,
) -> None:
    """Migrate, then run the API, the console and a training worker."""
    import uvicorn

    from volterrafaces.server.api.bodies import ONE_IMAGE
    from volterrafaces.server.config import load_settings
    from volterrafaces.server.logs import configure_logs
    from volterrafaces.server.worker.supervisor import supervised_worker

    settings = load_settings()
    configure_logs(settings.log_level)
    key = settings.ensure_admin_key()
    _check_address(host, port)
    migrate()
    console = (
        f"http://{'127.0.0.1' if host in ('0.0.0.0', '::') else f'[{host}]' if ':' in host else host}:{port}/"
    )
    if settings.admin_key:
        typer.echo(f"The console is at {console}. Sign in with VOLTERRA_ADMIN_KEY.")
    else:
        typer.echo(f"The console is at {console}. Sign in with the key in {settings.admin_key_file}.")
        # A terminal is not a log.
        if sys.stdout.isatty():
            typer.echo(f"Or open {console}#key={key}")
    if missing := missing_files(settings.models_path):
        typer.echo(
            f"Without {' and '.join(missing)}, far fewer faces are found and named. "
            f"Fetch them, with no restart:\n  {pull_command(settings.models_path)}"
        )
    # Uvicorn raises the signal again once it has drained, and the worker must still be stopped then.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        if trainer:
            stack.enter_context(supervised_worker())
        uvicorn.run(
            "volterrafaces.server.application:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            root_path=settings.root_path,
            http="volterrafaces.server.connections:Connection",
            ws="volterrafaces.server.connections:SocketConnection",
            ws_max_size=ONE_IMAGE,
            # Frames are compressed already.
            ws_per_message_deflate=False,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
            timeout_worker_healthcheck=60,
        )


def worker() -> None:
    """Run a training worker alone."""
    from volterrafaces.server.worker.loop import run_worker

    migrate()
    run_worker()


def backup(target: Annotated[Path, typer.Argument(dir_okay=False, help="The file to write.")]) -> None:
    """Write a consistent copy of the SQLite database, also while the service runs."""
    from volterrafaces.server.config import load_settings
    from volterrafaces.server.db.connect import existing_sqlite

    if target.exists():
        raise InvalidError("target_exists", f"{target} exists. Choose a new file.")
    with closing(existing_sqlite(load_settings().database)) as database:
        try:
            database.backup(target)
        except OSError as error:
            raise InvalidError("target_unusable", f"Cannot write {target}. {error.strerror}.") from None
    typer.echo(f"Wrote {target} ({target.stat().st_size / 1e6:.1f} MB).")
