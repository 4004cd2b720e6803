"""Prints pydantic.json."""

import datetime
import enum
import json
from typing import Dict, List, Literal, Optional, Set, Tuple, Union

from pydantic import BaseModel, Field


class Priority(str, enum.Enum):
    """How soon it is needed."""

    LOW = "low"
    HIGH = "high"


class Address(BaseModel):
    street: str
    zip: str = Field(pattern=r"^\d{5}$", description="Postal code")


class Card(BaseModel):
    kind: Literal["card"]
    last4: str


class Transfer(BaseModel):
    kind: Literal["transfer"]
    iban: Optional[str] = Field(None, max_length=34)


class Part(BaseModel):
    """A part, which may have parts."""

    count: int = Field(1, ge=1, le=99)
    parts: List["Part"] = []


class Order(BaseModel):
    to: Address = Field(description="Where it goes")
    payment: Union[Card, Transfer] = Field(discriminator="kind")
    part: Part
    due: datetime.datetime
    bill: Optional[Address] = None
    priority: Priority = Priority.LOW
    at: Tuple[float, float] = (0, 0)
    stock: Dict[Priority, List[int]] = {}
    tags: Set[str] = set()


print(json.dumps(Order.model_json_schema()))
