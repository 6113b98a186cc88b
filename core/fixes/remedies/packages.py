"""Names the package that has a missing header, library, tool or module. It installs nothing."""

from collections.abc import Iterator

from ...diagnosis.cause import Cause
from ...diagnosis.packages import INSTALLERS, install_commands, missing_thing, search_commands
from ...machine.facts import Session
from ..case import Case
from ..change import Advice
from ..plan import Plan

_MANAGER_OF = {"debian": "apt", "ubuntu": "apt", "fedora": "dnf", "rhel": "dnf", "centos": "dnf"}


def install_package(case: Case) -> Iterator[Plan]:
    return package_plans(case.cause, case.facts.session) if case.cause else iter(())


def package_plans(cause: Cause, session: Session | None = None) -> Iterator[Plan]:
    """Without a session, as for a saved log, every package manager is shown."""
    missing = missing_thing(cause.details)
    installs = install_commands(cause.details)
    commands = installs or search_commands(cause.details)
    if session:
        own = {_MANAGER_OF.get(name) for name in session.distributions}
        fitting = {m: line for m, line in commands.items() if m in own or m in ("conda", "pip")}
        commands = fitting or commands
    if missing is None or not commands:
        return
    is_root = session is not None and session.root
    lines = tuple(f"$ {c.removeprefix('sudo ') if is_root else c}" for c in commands.values())
    named = (f"{c.removeprefix(INSTALLERS[m]).strip()} with {m}" for m, c in commands.items())
    text = f"Install {', or '.join(named)}" if installs else "Ask the package manager"
    title = f"{'Install' if installs else 'Look for'} the package that has {missing[1]}"
    yield Plan("install-package", title, (Advice(text, lines),))
