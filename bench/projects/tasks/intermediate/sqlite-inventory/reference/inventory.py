"""A shop's stock in SQLite."""

from __future__ import annotations

import sqlite3
from typing import Any, Mapping

SCHEMA = """
CREATE TABLE IF NOT EXISTS products (
    sku TEXT PRIMARY KEY, name TEXT, price_cents INTEGER CHECK (price_cents >= 0), quantity INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS movements (id INTEGER PRIMARY KEY, sku TEXT, change INTEGER);
"""


class OutOfStock(Exception):
    """There is too little of a product."""


class Inventory:
    def __init__(self, path: str) -> None:
        self._db = sqlite3.connect(path)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(SCHEMA)

    def __enter__(self) -> Inventory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def add_product(self, sku: str, name: str, price_cents: int) -> None:
        try:
            with self._db:
                self._db.execute("INSERT INTO products VALUES (?, ?, ?, 0)", (sku, name, price_cents))
        except sqlite3.IntegrityError as error:
            raise ValueError(f"cannot add {sku}: {error}") from error

    def get(self, sku: str) -> dict[str, Any]:
        row = self._db.execute("SELECT * FROM products WHERE sku = ?", (sku,)).fetchone()
        if row is None:
            raise KeyError(sku)
        return dict(row)

    def receive(self, sku: str, quantity: int) -> None:
        with self._db:
            self._move(sku, quantity, 1)

    def sell(self, items: Mapping[str, int]) -> int:
        with self._db:
            return sum(self._move(sku, quantity, -1) for sku, quantity in items.items())

    def history(self, sku: str) -> list[int]:
        self.get(sku)
        return self._column("SELECT change FROM movements WHERE sku = ? ORDER BY id", sku)

    def low_stock(self, threshold: int) -> list[str]:
        return self._column("SELECT sku FROM products WHERE quantity < ? ORDER BY sku", threshold)

    def search(self, text: str) -> list[str]:
        return self._column("SELECT sku FROM products WHERE instr(lower(name), lower(?)) ORDER BY sku", text)

    def _column(self, query: str, argument: object) -> list[Any]:
        return [row[0] for row in self._db.execute(query, (argument,))]

    def _move(self, sku: str, quantity: int, sign: int) -> int:
        """Changes the stock, and returns the value of what moved."""
        product = self.get(sku)
        if quantity < 1:
            raise ValueError("the quantity must be at least 1")
        if product["quantity"] + sign * quantity < 0:
            raise OutOfStock(sku)
        self._db.execute("UPDATE products SET quantity = quantity + ? WHERE sku = ?", (sign * quantity, sku))
        self._db.execute("INSERT INTO movements (sku, change) VALUES (?, ?)", (sku, sign * quantity))
        return quantity * int(product["price_cents"])
