import pytest

EVENTS = [{"user_id": "ann", "item_id": "x"}]


@pytest.fixture(scope="module")
def keyless(start_module_server):
    return start_module_server(allowed_hosts="Shop.example, other.example:8443")


@pytest.fixture(scope="module")
def keyed(start_module_server):
    return start_module_server(api_key="full-secret", read_key="read-secret")


def test_it_binds_to_loopback(keyless):
    assert keyless.url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("host", ["localhost:1", "[::1]:1", "shop.example", "other.example:8443"])
def test_its_own_names_are_served(keyless, host):
    assert keyless.get("/v1/summary", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["foreign.example", "localhost.example", "127.0.0.1.example", ""])
def test_a_foreign_host_header_is_refused(keyless, host):
    response = keyless.get("/v1/summary", headers={"host": host})
    assert (response.status_code, response.json()["field"]) == (403, "Host")


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://foreign.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_a_cross_site_write_is_refused(keyless, headers):
    assert keyless.post("/v1/events", json=EVENTS, headers=headers).status_code == 403
    assert keyless.delete("/v1/users?user_id=ann", headers=headers).status_code == 403


def test_its_own_page_can_write_but_only_as_json(keyless):
    own = {"origin": keyless.url, "sec-fetch-site": "same-origin"}
    assert keyless.post("/v1/events", json=EVENTS, headers=own).status_code == 200
    assert keyless.post("/v1/events", data={"a": "b"}, headers=own).status_code == 415


def test_every_data_route_needs_a_key_and_the_read_key_only_asks(keyed):
    paths = keyed.get("/openapi.json").json()["paths"]
    routes = [(m.upper(), path) for path in paths for m in paths[path] if path.startswith("/v1/")]
    assert len(routes) == 19
    for method, path in routes:
        none, wrong, reader, full = (
            keyed.request(method, path, headers={"authorization": f"Bearer {key}"} if key else {})
            for key in (None, "full-secre", "read-secret", "full-secret")
        )
        assert none.status_code == wrong.status_code == 401
        assert reader.status_code == (full.status_code if method == "GET" else 403)
        assert full.status_code in (200, 415, 422)
    assert "secret" not in keyed.log


@pytest.mark.parametrize("path", ["/", "/static/app.js", "/healthz", "/metrics", "/openapi.json"])
def test_what_holds_no_data_needs_no_key(keyed, path):
    assert keyed.get(path).status_code == 200
