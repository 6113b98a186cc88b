"""`buildmedic recheck`."""

from argparse import Namespace

from ..choosing import chosen_run
from ..following import finish, follow_own
from .attach import open_run


def run(options: Namespace) -> int:
    session = open_run(chosen_run())
    session.recheck()
    return finish(follow_own(session, options.json), options.json)
