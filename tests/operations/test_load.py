from scripts.harness.api_client import ok
from scripts.harness.drills.churn import Churn
from scripts.harness.drills.soak import Soak
from scripts.harness.servers import wait_for
from scripts.harness.service import Service


def test_many_clients_get_no_error_while_trainings_run(service):
    soak = Soak(service).run(requests=400, clients=32)
    assert soak.failures == []
    assert soak.statuses[200, ""] > 300
    wait_for(lambda: not soak.crops.state()["erasure_pending"])
    assert not service.faults()
    for collection in (soak.crops, soak.photos):
        ok(collection.delete(), 204)


def test_with_joins_and_leaves_every_collection_is_trained_and_nothing_piles_up(tmp_path, database_url):
    def rows():
        tables = ("faces", "face_pixels", "prepared_faces", "vectors", "models", "model_arrays", "erasures")
        return {table: service.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables}

    # The cache holds one model, so that the collections keep pushing each other out.
    with Service(tmp_path, database_url=database_url, cache_megabytes=1, kept_audit_entries=20) as service:
        churn = Churn(service, collections=4)
        churn.round(120)
        first = rows()
        churn.round(120)
        assert rows() == first
        wait_for(lambda: service.sql("SELECT count(*) FROM audit_entries") == [(20,)], 20)
