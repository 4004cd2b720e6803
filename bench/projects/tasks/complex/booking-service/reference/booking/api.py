"""The routes. They never wait, so each runs alone."""

from datetime import datetime
from itertools import count
from typing import Dict, List

from fastapi import FastAPI, HTTPException, Query

from .models import Booking, NewRoom, Page, Room, Slot


def require(condition: object, status: int, detail: str) -> None:
    if not condition:
        raise HTTPException(status, detail)


def validate(slot: Slot) -> Slot:
    require(not slot.start.tzinfo and not slot.end.tzinfo, 422, "times have no zone")
    require(slot.start < slot.end and slot.people >= 1, 422, "a booking needs time and people")
    return slot


def create_app() -> FastAPI:
    app = FastAPI()
    rooms: Dict[int, Room] = {}
    bookings: Dict[int, Booking] = {}
    room_ids, booking_ids = count(1), count(1)

    def booked(room_id: int) -> List[Booking]:
        require(room_id in rooms, 404, "no such room")
        return sorted((b for b in bookings.values() if b.room_id == room_id), key=lambda b: b.start)

    def fits(room_id: int, slot: Slot) -> bool:
        clash = any(b.start < slot.end and slot.start < b.end for b in booked(room_id))
        return not clash and slot.people <= rooms[room_id].capacity

    @app.post("/rooms", status_code=201)
    async def add_room(new: NewRoom) -> Room:
        require(all(room.name != new.name for room in rooms.values()), 409, "the name is taken")
        room = Room(id=next(room_ids), name=new.name, capacity=new.capacity)
        rooms[room.id] = room
        return room

    @app.get("/rooms")
    async def list_rooms(min_capacity: int = 0) -> List[Room]:
        return [room for room in rooms.values() if room.capacity >= min_capacity]

    @app.delete("/rooms/{room_id}", status_code=204)
    async def delete_room(room_id: int) -> None:
        require(not booked(room_id), 409, "the room has bookings")
        del rooms[room_id]

    @app.post("/rooms/{room_id}/bookings", status_code=201)
    async def book(room_id: int, slot: Slot) -> Booking:
        require(fits(room_id, validate(slot)), 409, "the room is taken or too small")
        booking = Booking(id=next(booking_ids), room_id=room_id, start=slot.start, end=slot.end, people=slot.people)
        bookings[booking.id] = booking
        return booking

    @app.get("/rooms/{room_id}/bookings")
    async def list_bookings(room_id: int, offset: int = Query(0, ge=0), limit: int = Query(20, ge=1, le=100)) -> Page:
        items = booked(room_id)
        return Page(total=len(items), items=items[offset : offset + limit])

    @app.delete("/bookings/{booking_id}", status_code=204)
    async def cancel(booking_id: int) -> None:
        require(bookings.pop(booking_id, None), 404, "no such booking")

    @app.get("/availability")
    async def available(start: datetime, end: datetime, people: int) -> List[Room]:
        slot = validate(Slot(start=start, end=end, people=people))
        return sorted((room for room in rooms.values() if fits(room.id, slot)), key=lambda room: room.capacity)

    return app
