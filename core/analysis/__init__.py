"""Finds the first real error in a build's output: bytes in, findings out, and no I/O."""
