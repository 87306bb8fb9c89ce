from unittest import TestCase

from durations import write


class Write(TestCase):
    def test_units_that_are_zero_are_left_out(self) -> None:
        self.assertEqual(write(3605), "1h5s")

    def test_no_time_is_zero_seconds(self) -> None:
        self.assertEqual(write(0), "0s")
