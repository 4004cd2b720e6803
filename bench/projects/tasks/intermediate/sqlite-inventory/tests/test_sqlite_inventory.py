import pytest
from inventory import Inventory, OutOfStock


@pytest.fixture
def shop(tmp_path):
    with Inventory(str(tmp_path / "shop.db")) as shop:
        shop.add_product("T1", "Green Tea", 350)
        shop.add_product("C1", "O'Brien's 100% cocoa", 500)
        shop.receive("T1", 5)
        shop.receive("C1", 2)
        yield shop


def test_get(shop):
    assert shop.get("T1") == {"sku": "T1", "name": "Green Tea", "price_cents": 350, "quantity": 5}


def test_sell(shop):
    assert shop.sell({"T1": 2, "C1": 2}) == 1700
    assert (shop.get("C1")["quantity"], shop.history("T1")) == (0, [5, -2])


@pytest.mark.parametrize("rest, error", [({"C1": 3}, OutOfStock), ({"X": 1}, KeyError), ({"C1": 0}, ValueError)])
def test_sale_is_all_or_nothing(shop, rest, error):
    with pytest.raises(error):
        shop.sell({"T1": 1, **rest})
    assert (shop.get("T1")["quantity"], shop.history("T1")) == (5, [5])


def test_bad_values(shop):
    for method, *args in [(shop.add_product, "T1", "x", 1), (shop.add_product, "N", "x", -1), (shop.receive, "T1", -1)]:
        with pytest.raises(ValueError):
            method(*args)
    assert shop.get("T1")["name"] == "Green Tea"


def test_unknown_sku(shop):
    for method, *args in [(shop.get, "X"), (shop.history, "X"), (shop.receive, "X", 1)]:
        with pytest.raises(KeyError):
            method(*args)


def test_low_stock(shop):
    assert [shop.low_stock(n) for n in (2, 5, 6)] == [[], ["C1"], ["C1", "T1"]]


def test_search(shop):
    assert [shop.search(text) for text in ("TEA", "e", "%", "_", "'")] == [["T1"], ["C1", "T1"], ["C1"], [], ["C1"]]


def test_changes_are_saved_at_once(shop, tmp_path):
    shop.sell({"T1": 1})
    with Inventory(str(tmp_path / "shop.db")) as other:
        assert other.history("T1") == [5, -1]
    assert (tmp_path / "shop.db").read_bytes().startswith(b"SQLite format 3")
