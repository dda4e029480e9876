"""Joins and leaves in many collections: `python -m benchmarks.churn sqlite`."""

import time

import typer

from scripts.harness.drills.churn import Churn
from scripts.harness.service import DatabaseKind, temporary_service


def main(database: DatabaseKind, collections: int = 200, rounds: int = 5, kept_audit_entries: int = 2000):
    """The audit log is kept short, so that it reaches its limit within the run."""
    with temporary_service(database, kept_audit_entries=kept_audit_entries) as service:
        churn = Churn(service, collections)
        for number in range(1, rounds + 1):
            started = time.monotonic()
            churn.round(seconds=10 * collections)
            print(
                f"Round {number}: all trained and erased in {time.monotonic() - started:.0f} s; "
                f"the database takes {churn.database_bytes() / 1e6:.1f} MB",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
