import pytest

from scripts.harness.api_client import Collection
from scripts.harness.data import orl


@pytest.mark.parametrize(("engine", "options"), [("volterra-paper", {"order": 2}), ("kdda-svm", {})])
def test_a_papers_engine_trains_and_answers_in_the_service(sqlite_server, engine, options):
    collection = Collection.create(sqlite_server.http, engine=engine, options=options)
    for person in range(2, 8):
        collection.enroll(f"s{person}", *(orl(person, shot) for shot in range(1, 6)))
    collection.train()

    member, stranger = collection.face(orl(4, 7), explain=True), collection.face(orl(30, 1))

    assert (member["decision"], member["subject"]) == ("match", "s4")
    assert stranger["decision"] == "unknown"
    assert (member["candidates"][0]["votes"] > 0) == (engine == "volterra-paper")
