"""A service of two API processes behind the shipped nginx example, under a sub-path, with CORS."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from scripts.harness.api_client import Collection, ok, refused
from scripts.harness.servers import Server, free_port, wait_for
from scripts.harness.sockets import answers_to, open_socket
from scripts.harness.synthetic import face, populate
from tests.needs import require

EXAMPLE = Path(__file__).parents[2] / "deploy" / "nginx.conf"
ORIGIN = "https://app.example"


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    settings = {"root_path": "/faces", "cors_origins": f"https://other.example, {ORIGIN}"}
    with Server(tmp_path_factory.mktemp("behind"), "--workers", 2, "--no-trainer", **settings) as server:
        yield server


@pytest.fixture(scope="module")
def proxy(behind):
    """A client whose base URL is the sub-path."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    require(nginx, "nginx is not installed")
    port = free_port()
    ports = {"8000": behind.port, "8080": port}
    site = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda found: str(ports[found[0]]), EXAMPLE.read_text())
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {temporary}\n{site} }}"
    (behind.folder / "nginx.conf").write_text(main)
    with subprocess.Popen([nginx, "-p", behind.folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for((behind.folder / "nginx.pid").exists, 20)
            url = f"http://127.0.0.1:{port}/faces"
            yield httpx.Client(base_url=url, headers=behind.http.headers, timeout=120, trust_env=False)
        finally:
            process.terminate()


def test_a_socket_works_under_the_sub_path(proxy):
    wait_for(lambda: proxy.get("/readyz").is_success)
    collection = Collection.create(proxy)
    populate(collection, range(3))
    with open_socket(proxy.base_url, collection) as socket:
        assert len(answers_to(socket, face(1, 9))[-1]["tracks"]) == 1


def test_the_api_and_its_locations_work_under_the_sub_path(proxy):
    # The proxy may reach the one of the two processes that is still loading.
    wait_for(lambda: proxy.get("/readyz").is_success)
    created = proxy.post("/v1/collections", json={"name": "proxied", "framing": "crops"})
    collection = Collection(proxy, "proxied")
    populate(collection, range(3))
    assert collection.first(face(1, 9)) == "p1"
    for response in (
        created,
        collection.post("/subjects", json={"name": "a/b?"}),
        collection.post("/trainings"),
    ):
        assert response.headers["location"].startswith("/faces/v1/")
        assert ok(proxy.get(response.url.join(response.headers["location"])))["id"] == response.json()["id"]
    assert collection.subject("a/b?")["name"] == "a/b?"


@pytest.mark.parametrize(
    "name", ["a//b", "x/../a/b", "./a/b", "a/b/", "/a/b", "a/b/.", "a%2Fb", "a/b#", "a/b?"]
)
@pytest.mark.parametrize("safe", ["", "/"])
def test_a_name_in_the_path_reaches_the_service_as_it_was_sent(proxy, name, safe):
    collection = Collection.create(proxy)
    key = ok(proxy.post("/v1/keys", json={"role": "write", "collection": collection.name}), 201)["key"]
    for each in ("a/b", name):
        ok(collection.post("/subjects", json={"name": each}), 201)
    # httpx would resolve the dots itself.
    with closing(HTTPConnection("127.0.0.1", proxy.base_url.port)) as client:
        path = f"/faces/api/v1/recognition/subjects/{quote(name, safe)}"
        client.request("DELETE", path, headers={"x-api-key": key})
        assert json.load(client.getresponse()) == {"subject": name}
    assert [each["name"] for each in collection.items("/subjects")] == ["a/b"]


def test_the_service_and_not_nginx_judges_a_large_upload(proxy):
    refused(proxy.post("/v1/detect", content=bytes(5 << 20)), 415, "not_an_image")


def test_the_request_id_of_the_proxy_is_in_the_reply_and_the_log(behind, proxy):
    request_id = proxy.get("/v1/me").headers["x-request-id"]
    assert len(request_id) == 32
    wait_for(lambda: request_id in behind.log, 10)


@pytest.mark.parametrize("path", ["", "/", "/docs"])
def test_the_pages_and_all_that_they_load_stay_under_the_sub_path(proxy, path):
    page = proxy.get(str(proxy.base_url).rstrip("/") + path, follow_redirects=True)
    assert (page.status_code, page.headers["content-type"].split(";")[0]) == (200, "text/html")
    links = re.findall(r"""(?:src|href)=["'](?!data:|#)([^"']+)""", page.text)
    assert links
    for url in map(page.url.join, links):
        assert str(url).startswith(str(proxy.base_url))
        assert proxy.get(url).status_code == 200, url


def test_the_description_sends_clients_to_the_sub_path(proxy):
    assert ok(proxy.get("/openapi.json"))["servers"] == [{"url": "/faces"}]


def test_cors_admits_only_the_configured_origins(behind):
    def preflight(origin):
        asked = {"Access-Control-Request-Method": "DELETE", "Access-Control-Request-Headers": "authorization"}
        return behind.client().options("/v1/collections/default", headers={"Origin": origin} | asked)

    assert preflight(ORIGIN).headers["access-control-allow-origin"] == ORIGIN
    assert "authorization" in preflight(ORIGIN).headers["access-control-allow-headers"]
    assert "access-control-allow-origin" not in preflight("https://elsewhere.example").headers
    refusal = behind.client().get("/v1/me", headers={"Origin": ORIGIN})
    assert (refusal.status_code, refusal.headers["access-control-allow-origin"]) == (401, ORIGIN)
    assert "Retry-After" in refusal.headers["access-control-expose-headers"]


def test_every_api_process_reports_the_requests_of_all(behind):
    def on_a_new_connection(path):
        return behind.http.get(path, headers={"Connection": "close"})

    def counted():
        families = text_string_to_metric_families(on_a_new_connection("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name.endswith("_total") and s.labels.get("route") == "/v1/audit"
        )

    with ThreadPoolExecutor(8) as pool:
        assert all(each.is_success for each in pool.map(on_a_new_connection, ["/v1/audit"] * 80))
    wait_for(lambda: counted() == 80, 10)
    assert [counted() for _ in range(10)] == [80] * 10
