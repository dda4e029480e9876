from scripts.harness.drills.crashes import SETTINGS, Crashes
from scripts.harness.service import Service


def test_nothing_is_lost_when_the_api_or_the_worker_is_killed(tmp_path, database_url):
    with Service(tmp_path, database_url=database_url, **SETTINGS) as service:
        drill = Crashes(service).run(kills=4)
    assert set(drill.kills) == {"enrolling", "training", "activating", "publishing"}
