"""Mixed requests with trainings running: `python -m benchmarks.soak sqlite`."""

import typer

from scripts.harness.drills.soak import Soak
from scripts.harness.service import DatabaseKind, temporary_service


def main(database: DatabaseKind, requests: int = 50_000, clients: int = 32):
    with temporary_service(database) as service:
        soak = Soak(service).run(requests, clients)
        trainings = sum(each.state()["model_version"] for each in (soak.crops, soak.photos))
        failures = soak.failures + service.faults()
    print(f"Replies: {dict(soak.statuses)}")
    print(f"Models trained meanwhile: {trainings}")
    tenths = [soak.resident(tenth / 10, (tenth + 1) / 10) for tenth in range(10)]
    for name, sizes in zip(("API", "Worker"), zip(*tenths, strict=True), strict=True):
        # The first tenth is the warm-up.
        growth = sizes[-1] / sizes[1] - 1
        print(f"{name}, median MB in each tenth: {[round(size / 1e6) for size in sizes]} ({growth:+.1%})")
        if growth > 0.1:
            failures.append(f"{name}: memory grew by more than 10%")
    if failures:
        raise SystemExit("\n".join(failures[:20]))


if __name__ == "__main__":
    typer.run(main)
