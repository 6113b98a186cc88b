"""`buildmedic log [RUN]`."""

import shutil
import sys
from argparse import Namespace

from ..choosing import chosen_run


def run(options: Namespace) -> int:
    with chosen_run(options.run).log_path.open("rb") as log:
        shutil.copyfileobj(log, sys.stdout.buffer, 1 << 20)
    sys.stdout.flush()
    return 0
