"""`buildmedic log [RUN]`."""

import os
import shutil
import sys
from argparse import Namespace

from ...core.runs.store import find_run


def run(options: Namespace) -> int:
    with find_run(options.run, os.getcwd()).log_path.open("rb") as log:
        shutil.copyfileobj(log, sys.stdout.buffer, 1 << 20)
    return 0
