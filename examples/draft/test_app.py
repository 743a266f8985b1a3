import unittest

from app import delay


class Delay(unittest.TestCase):
    def test_doubles_up_to_half_a_minute(self):
        self.assertEqual([delay(attempt) for attempt in (1, 3, 9)], [2, 8, 30])
