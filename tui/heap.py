"""glibc gives each thread a heap of its own: 64 MB of address space, kept at its largest."""

import ctypes

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
