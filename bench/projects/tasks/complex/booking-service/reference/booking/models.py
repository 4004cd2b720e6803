"""The bodies of requests and responses."""

from datetime import datetime
from typing import List

from pydantic import BaseModel, Field


class NewRoom(BaseModel):
    name: str = Field(min_length=1)
    capacity: int = Field(ge=1)


class Room(NewRoom):
    id: int


class Slot(BaseModel):
    start: datetime
    end: datetime
    people: int


class Booking(Slot):
    id: int
    room_id: int


class Page(BaseModel):
    total: int
    items: List[Booking]
