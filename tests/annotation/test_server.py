import pytest

from stsfinegrain.annotation.guidelines import read_guidelines
from stsfinegrain.annotation.server import create_app
from stsfinegrain.annotation.session import open_session
from stsfinegrain.errors import ResourceError
from stsfinegrain.web.listening import listen


@pytest.fixture
def path(pairs_file):
    return pairs_file(count=2)


@pytest.fixture
def app(path, formats):
    with open_session(path, range(3)) as session:
        yield create_app(session, read_guidelines(formats / "guidelines-v1.txt", range(3)))


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def change(client):
    return {"document": client.get("/api/v1/marks").json["document"], "previous": "", "mark": "2"}


def test_the_released_routes_keep_their_fields(client, change):
    state = {"document": change["document"], "marks": ["", "2"], "notice": ""}
    state["guidelines"] = client.get("/api/v1/marks").json["guidelines"]

    assert client.put("/api/v1/marks/2", json=change).json == state
    assert client.get("/api/v1/marks").json == state
    assert client.get("/api/v1/file").json == state | {
        "name": "ana.txt",
        "pairs": [["Kiša broj 1", "Снег број 1"], ["Kiša broj 2", "Снег број 2"]],
        "scale": [
            {"score": 0, "meaning": ["Različito", "Different"]},
            {"score": 1, "meaning": ["Slično", "Alike"]},
            {"score": 2, "meaning": ["Isto"]},
        ],
        "notes": "Ocenite značenje, a ne stil.",
    }


@pytest.mark.parametrize(
    ("number", "fields", "status"),
    [
        (0, {}, 400),
        (3, {}, 400),
        (1, {"mark": "3"}, 400),
        (1, {"mark": "1\tLed"}, 400),
        (1, {"mark": 2}, 400),
        (1, {"previous": None}, 400),
        (1, {"previous": "1"}, 409),
        (1, {"document": "another"}, 409),
        (1, {"guidelines": "others"}, 409),
        (1, {"padding": "x" * 5000}, 413),
    ],
)
def test_a_bad_change_gets_its_reason_and_writes_nothing(
    client, change, path, marks_in, number, fields, status
):
    response = client.put(f"/api/v1/marks/{number}", json=change | fields)

    assert (response.status_code, list(response.json)) == (status, ["error"])
    assert marks_in(path) == ".."


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [("{", "application/json", 400), ("[]", "application/json", 400), ("{}", "text/plain", 415)],
)
def test_a_body_that_is_no_json_object_is_refused(client, body, kind, status):
    assert client.put("/api/v1/marks/1", data=body, content_type=kind).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test:8765", "Origin": "http://127.0.0.1.other.test:8765"},
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_sites_can_neither_read_nor_write(client, change, path, marks_in, headers):
    for route in [
        "/",
        "/static/app.js",
        "/static/shared/base.css",
        "/api/v1/file",
        "/api/v1/marks",
    ]:
        assert client.get(route, headers=headers).status_code == 403
    assert client.put("/api/v1/marks/1", json=change, headers=headers).status_code == 403
    assert marks_in(path) == ".."


@pytest.mark.parametrize("host", ["127.0.0.1:8765", "localhost:9000"])
def test_the_pages_own_requests_pass(client, change, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert client.put("/api/v1/marks/1", json=change, headers=headers).status_code == 200


def test_the_page_may_load_nothing_from_elsewhere_nor_be_framed(client):
    with client.get("/") as response:
        policy = response.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy


def test_it_listens_on_loopback_and_says_when_the_port_is_taken(app):
    with listen(app, 0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
        with pytest.raises(ResourceError, match=f"port {server.port}.*--port"):
            listen(app, server.port)
