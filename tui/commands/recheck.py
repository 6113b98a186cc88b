"""`buildmedic recheck`."""

import os
from argparse import Namespace

from ...core.runs.store import find_run
from ..following import finish, follow_own
from .attach import open_run


def run(options: Namespace) -> int:
    session = open_run(find_run(None, os.getcwd()))
    session.recheck()
    return finish(follow_own(session, options.json), options.json)
