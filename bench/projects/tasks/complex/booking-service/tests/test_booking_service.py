import pytest
from booking import create_app
from fastapi.testclient import TestClient


def slot(start, end, people=2):
    return {"start": f"2025-01-06T{start:02}:00:00", "end": f"2025-01-06T{end:02}:00:00", "people": people}


def book(client, room, *args):
    return client.post(f"/rooms/{room}/bookings", json=slot(*args))


@pytest.fixture
def client():
    client = TestClient(create_app())
    for name, capacity in (("Hall", 40), ("Nook", 4)):
        assert client.post("/rooms", json={"name": name, "capacity": capacity}).status_code == 201
    return client


def test_rooms(client):
    assert client.get("/rooms?min_capacity=40").json() == [{"id": 1, "name": "Hall", "capacity": 40}]
    assert client.delete("/rooms/2").status_code == 204
    assert client.post("/rooms", json={"name": "Nook", "capacity": 1}).json()["id"] == 3
    assert TestClient(create_app()).get("/rooms").json() == []


@pytest.mark.parametrize("name, capacity, status", [("Hall", 1, 409), ("", 1, 422), ("Hall", 0, 422), ("X", None, 422)])
def test_bad_room(client, name, capacity, status):
    assert client.post("/rooms", json={"name": name, "capacity": capacity}).status_code == status


def test_booking(client):
    response = book(client, 2, 9, 10, 4)
    assert (response.status_code, response.json()) == (201, {"id": 1, "room_id": 2, **slot(9, 10, 4)})


@pytest.mark.parametrize("start, end, status", [(8, 9, 201), (12, 13, 201), (8, 10, 409), (10, 11, 409), (8, 13, 409)])
def test_overlap(client, start, end, status):
    book(client, 1, 9, 12)
    assert book(client, 1, start, end).status_code == status
    assert book(client, 2, start, end).status_code == 201


def test_order_of_faults(client):
    requests = [(9, 10, 10), (2, 9, 10, 0), (9, 9, 10), (2, 9, 10, 5)]
    assert [book(client, *request).status_code for request in requests] == [422, 422, 404, 409]


def test_pages(client):
    for hour in (14, 9, 11):
        book(client, 1, hour, hour + 1)
    page = client.get("/rooms/1/bookings?offset=1&limit=1").json()
    assert (page["total"], [item["id"] for item in page["items"]]) == (3, [3])
    for query in ("limit=0", "limit=101", "offset=-1"):
        assert client.get(f"/rooms/1/bookings?{query}").status_code == 422
    assert client.get("/rooms/9/bookings").status_code == 404


def test_deleting(client):
    book(client, 1, 9, 10)
    paths = ["/rooms/1", "/bookings/1", "/bookings/1", "/rooms/1", "/rooms/1"]
    assert [client.delete(path).status_code for path in paths] == [409, 204, 404, 204, 404]


def test_availability(client):
    def free(*args):
        return [room["name"] for room in client.get("/availability", params=slot(*args)).json()]

    book(client, 1, 9, 10)
    assert [free(10, 11), free(9, 11), free(10, 11, 5)] == [["Nook", "Hall"], ["Nook"], ["Hall"]]
    assert client.get("/availability", params=slot(11, 10)).status_code == 422
