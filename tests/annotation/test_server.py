import pytest

from stsfinegrain.annotation.guidelines import read_guidelines
from stsfinegrain.annotation.server import create_app
from stsfinegrain.annotation.session import open_session


@pytest.fixture
def path(pairs_file):
    return pairs_file(count=2)


@pytest.fixture
def app(path, formats):
    with open_session(path, range(3)) as session:
        guidelines = read_guidelines(formats / "guidelines-v1.txt", range(3))
        yield create_app(session, guidelines, {"": "secret"})


@pytest.fixture
def client(app):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer secret"
    return client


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


@pytest.mark.parametrize("sent", [None, "", "Bearer ", "Bearer secre", "Bearer secrets", "secret"])
def test_without_the_secret_nothing_is_read_or_written(app, change, path, marks_in, sent):
    stranger, headers = app.test_client(), {} if sent is None else {"Authorization": sent}
    for route in ["/api/v1/file", "/api/v1/marks"]:
        assert stranger.get(route, headers=headers).status_code == 403
    assert stranger.put("/api/v1/marks/1", json=change, headers=headers).status_code == 403
    assert marks_in(path) == ".."
    with stranger.get("/", headers=headers) as page:
        assert (page.status_code, "secret" in page.text) == (200, False)
    with stranger.get("/static/shared/common.js", headers=headers) as script:
        assert (script.status_code, script.mimetype) == (200, "text/javascript")


def test_no_other_site_is_allowed_to_send_the_secret_or_read_an_answer(client):
    asking = {"Origin": "http://other.test", "Access-Control-Request-Headers": "authorization"}
    for ask in (client.options, client.get):
        assert "Access-Control" not in str(ask("/api/v1/file", headers=asking).headers)


def test_the_page_may_load_nothing_from_elsewhere_nor_be_framed(client):
    with client.get("/") as response:
        policy = response.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
