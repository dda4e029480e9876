from scripts.harness.drills.contract import Contract
from scripts.harness.drills.fuzz import Fuzz


def test_damaged_images_archives_and_forms_get_no_server_error(service):
    fuzz = Fuzz(service, seed=service.is_sqlite).run(cases=200)
    assert fuzz.failures == []
    assert fuzz.codes["accepted"] and fuzz.codes["corrupt_image"]


def test_generated_requests_get_the_replies_that_the_description_promises(service):
    contract = Contract(service, seed=int(service.is_sqlite)).run(examples=3)
    assert contract.failures == {}
    assert contract.statuses[200] > len(contract.operations)
