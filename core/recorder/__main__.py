"""The process behind a lasting `Launcher`."""

import sys

from .process import serve_many

serve_many(inbox=int(sys.argv[1]), outbox=int(sys.argv[2]))
