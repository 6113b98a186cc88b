"""What a forked process must let go of."""

import os
from itertools import pairwise


def close_all_but(*kept: int) -> None:
    """The three standard streams stay too."""
    ceiling = min(os.sysconf("SC_OPEN_MAX"), 1 << 20)
    for low, high in pairwise(sorted((2, *kept, ceiling))):
        os.closerange(low + 1, high)
