from booking import create_app
from fastapi.testclient import TestClient


def test_double_booking():
    client = TestClient(create_app())
    client.post("/rooms", json={"name": "A", "capacity": 2})
    slot = {"start": "2025-01-01T09:00:00", "end": "2025-01-01T10:00:00", "people": 2}
    assert [client.post("/rooms/1/bookings", json=slot).status_code for _ in range(2)] == [201, 409]
