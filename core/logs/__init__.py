"""Reading any line of a log, however large, while it grows."""
