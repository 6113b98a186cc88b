"""The process behind a lasting `Launcher`."""

import sys

from .process import serve_many

serve_many(channel=int(sys.argv[1]))
