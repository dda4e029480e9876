import subprocess

from scripts.harness.api_client import ok
from scripts.harness.networks import network_files
from scripts.harness.servers import Server
from volterrafaces.networks.files import FILES


def test_a_service_says_what_is_missing_and_how_to_fetch_it(tmp_path):
    folder = tmp_path / "my models"
    with Server(tmp_path, "--no-trainer", models_dir=folder) as server:
        status = ok(server.http.get("/v1/me"))["networks"]
        assert (status["missing"], status["folder"]) == ([file.name for file in FILES], str(folder))
        assert status["command"] in server.log

        folder.symlink_to(network_files())
        assert str(folder) in subprocess.check_output(status["command"], shell=True, text=True)
        assert ok(server.http.get("/v1/me"))["networks"]["missing"] == []
