"""Metrics, logs and readiness."""

import json
from contextlib import closing, suppress
from uuid import uuid4

import httpx
import psycopg
from prometheus_client.parser import text_string_to_metric_families

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.networks import network_files
from scripts.harness.servers import ADMIN_KEY, Process, Server, wait_for
from scripts.harness.service import sql
from scripts.harness.synthetic import face, populate

IDENTIFY = "/v1/collections/{collection}/identify"


def metric(service, name, **labels):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_metrics_count_requests_decisions_and_faces(service, collection):
    def counts():
        return [
            metric(service, "volterra_requests_total", route=IDENTIFY, status="200"),
            metric(service, "volterra_request_seconds_count", route=IDENTIFY),
            metric(service, "volterra_decisions_total"),
            metric(service, "volterra_faces"),
        ]

    before = counts()
    populate(collection, [0], range(2))
    for shot in range(3):
        collection.identify(face(0, shot))
    assert [new - old for new, old in zip(counts(), before, strict=True)] == [3, 3, 3, 2]
    assert collection.name not in service.http.get("/metrics").text
    refused(service.api.client().get("/metrics"), 401, "missing_key")


def test_logs_are_json_and_hold_nothing_that_a_client_sent(service):
    earlier = {process: len(process.log) for process in (service.api, service.worker)}
    secret = f"secret{uuid4().hex}"
    collection = Collection.create(service.http, name=secret)
    key = ok(service.http.post("/v1/keys", json={"role": "write", "label": secret}), 201)["key"]
    collection = Collection(service.api.client(key), secret)
    files = [("file", (f"{secret}.png", face(0, 0))), ("file", (secret, secret.encode()))]
    ok(collection.post("/faces", data={"subject": secret}, files=files), 201)
    ok(collection.get("/subjects", name=secret))
    collection.train()
    for response in (
        collection.post("/subjects", json={"name": secret}),
        collection.post("/subjects", json={secret: secret}),
        collection.get(f"/{secret}"),
        collection.post(
            "/faces", content=secret, headers={"Content-Type": "multipart/form-data; boundary=b"}
        ),
        service.api.client(secret).get("/v1/me", headers={"X-Request-ID": secret, "User-Agent": secret}),
    ):
        assert response.is_client_error
    request_id = collection.post("/identify", content=face(0, 1)).headers["x-request-id"]
    wait_for(lambda: request_id in service.api.log, 10)

    lines = [line for process, start in earlier.items() for line in process.log[start:].splitlines()]
    assert not [text for text in (secret, key, ADMIN_KEY) if text in service.api.log + service.worker.log]
    (entry,) = [entry for entry in map(json.loads, lines) if entry.get("request_id") == request_id]
    assert (entry["method"], entry["route"], entry["status"]) == ("POST", IDENTIFY, 200)


def test_a_crash_is_a_500_whose_log_line_has_the_trace_and_not_the_data(tmp_path):
    with Server(tmp_path, "--no-trainer") as server:
        collection = Collection.create(server.http)
        populate(collection, [0])
        sql(server.database_url, "UPDATE faces SET created_at = 'Private Name'")
        response = collection.get("/faces")
        assert response.headers["x-request-id"] in refused(response, 500, "internal_error")["detail"]
        assert '"error": "ValueError", "trace": [' in server.log
        assert "Private" not in server.log + response.text


def test_a_collection_that_cannot_answer_shows_its_cause_and_so_does_a_database_error(tmp_path):
    with Server(tmp_path, models_dir=network_files()) as server:
        hybrid, damaged = Collection.create(server.http, engine="hybrid"), Collection.create(server.http)
        populate(hybrid, [0])
        populate(damaged, range(3))
        damaged.train()
        assert metric(server, "volterra_collections_failing") == 0

        sql(server.database_url, "DELETE FROM model_arrays")
        server.settings["models_dir"] = tmp_path / "nowhere"
        server.restart()
        refused(damaged.post("/identify", content=face(1, 9)), 503, "model_unreadable")
        assert "Train the collection again" in damaged.state()["last_error"]
        assert "models pull" in hybrid.state()["last_error"]
        assert metric(server, "volterra_collections_failing") == 2
        damaged.train()
        assert metric(server, "volterra_collections_failing") == 1

        sql(server.database_url, "DROP TABLE findings")
        response = damaged.get("/check")
        refused(response, 503, "database_unavailable")
        (entry,) = [json.loads(line) for line in server.log.splitlines() if "database error" in line]
        assert (entry["cause"], entry["cause_code"]) == ("OperationalError", "SQLITE_ERROR")
        assert entry["request_id"] == response.headers["x-request-id"]


def test_readiness_waits_for_the_galleries(postgres_service, tmp_path):
    collection = Collection.create(postgres_service.http)
    populate(collection, range(3))
    replica = Server(tmp_path, "--no-trainer", database_url=postgres_service.url)

    def readiness():
        with suppress(httpx.TransportError):
            return replica.http.get("/readyz")

    with closing(psycopg.connect(postgres_service.url)) as blocker:
        blocker.execute("LOCK TABLE vectors")
        try:
            Process.start(replica)
            wait_for(readiness)
            waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'vectors'::regclass"
            wait_for(lambda: postgres_service.sql(waiting))
            refused(readiness(), 503, "loading")
            ok(replica.http.get("/healthz"))
            blocker.rollback()
            wait_for(replica.is_ready)
            assert metric(replica, "volterra_cache_bytes") > 0
            assert Collection(replica.http, collection.name).first(face(1, 9)) == "p1"
        finally:
            replica.kill()


def test_a_replica_is_not_ready_once_a_newer_release_has_migrated(service):
    ((revision,),) = service.sql("SELECT version_num FROM alembic_version")
    service.sql("UPDATE alembic_version SET version_num = '9999'")
    try:
        refused(service.http.get("/readyz"), 503, "schema_too_new")
    finally:
        service.sql("UPDATE alembic_version SET version_num = :revision", revision=revision)
    ok(service.http.get("/readyz"))
