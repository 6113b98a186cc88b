"""`buildmedic report [RUN]`."""

import os
from argparse import Namespace

from ...core.report.markdown import report
from ...core.runs.store import find_run
from .explain import explain_run


def run(options: Namespace) -> int:
    chosen = find_run(options.run, os.getcwd())
    print(report(chosen, explain_run(chosen)), end="")
    return 0
