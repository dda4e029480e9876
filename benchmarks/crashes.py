"""Kill the API and the worker in mid-work, many times: `python -m benchmarks.crashes sqlite --kills 50`."""

import statistics

import typer

from scripts.harness.drills.crashes import SETTINGS, Crashes
from scripts.harness.service import DatabaseKind, temporary_service


def main(database: DatabaseKind, kills: int = 50, seed: int = 0):
    with temporary_service(database, **SETTINGS) as service:
        drill = Crashes(service, seed).run(kills)
    print(f"Kills: {dict(drill.kills)}")
    print(f"Faces that got a 201, all present: {sum(map(len, drill.acknowledged.values()))}")
    print(f"Kills that left a half-written model, none served: {drill.half_written}")
    print(
        f"Interrupted trainings, all finished: {len(drill.recoveries)}, after a median of "
        f"{statistics.median(drill.recoveries):.1f} s and at most {max(drill.recoveries):.1f} s"
    )


if __name__ == "__main__":
    typer.run(main)
