def boxes_needed(units, per_box):
    """Return how many boxes hold so many units."""
    return units // per_box


def total(prices):
    return sum(prices)
