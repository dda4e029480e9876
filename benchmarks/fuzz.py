"""Bad input: `python -m benchmarks.fuzz files sqlite`, and `python -m benchmarks.fuzz requests postgres`."""

import typer

from scripts.harness.drills.contract import Contract
from scripts.harness.drills.fuzz import MEMORY_CAP, Fuzz
from scripts.harness.service import DatabaseKind, temporary_service

cli = typer.Typer()


def _finish(failures):
    print(f"Failures: {len(failures)}")
    if failures:
        raise SystemExit("\n".join(map(str, failures[:40])))


@cli.command()
def files(database: DatabaseKind, cases: int = 10_600, seed: int = 0):
    """Damaged images, archives and forms."""
    with temporary_service(database) as service:
        fuzz = Fuzz(service, seed).run(cases)
        print(f"Sent: {dict(fuzz.sent)}\nReplies: {dict(fuzz.codes.most_common())}")
        print(f"The API's peak memory: {service.api.peak_bytes >> 20} MiB, under a cap of {MEMORY_CAP >> 20}")
        _finish(fuzz.failures + service.faults())


@cli.command()
def requests(database: DatabaseKind, cases: int = 10_000, seed: int = 0):
    """Schemathesis's cases for every operation."""
    with temporary_service(database) as service:
        contract = Contract(service, seed)
        while contract.cases < cases:
            contract.run(examples=40)
        print(f"{contract.cases} cases for {len(contract.operations)} operations: {dict(contract.statuses)}")
        _finish([*contract.failures.items(), *service.faults()])


if __name__ == "__main__":
    cli()
