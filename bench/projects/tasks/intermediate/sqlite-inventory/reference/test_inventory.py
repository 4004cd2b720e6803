from inventory import Inventory


def test_sale():
    with Inventory(":memory:") as shop:
        shop.add_product("a", "Axe", 5)
        shop.receive("a", 3)
        assert (shop.sell({"a": 2}), shop.history("a"), shop.low_stock(2)) == (10, [3, -2], ["a"])
