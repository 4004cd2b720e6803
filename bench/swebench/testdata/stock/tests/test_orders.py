import unittest

from stock.orders import boxes_needed, total


class OrderTests(unittest.TestCase):
    def test_full_boxes(self):
        """Full boxes are counted."""
        self.assertEqual(boxes_needed(12, 6), 2)

    def test_total(self):
        """Prices add up."""
        self.assertEqual(total([1, 2]), 3)
