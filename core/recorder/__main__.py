"""A recorder as a program of its own, for callers that cannot fork."""

import sys

from .process import serve

serve(channel=int(sys.argv[1]), warm_up=True)
