"""Puts a compiler cache or distributor in front of the compiler."""

import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ...launchers import distcc
from ..adjust import plan_for, store
from ..case import Case
from ..overrides import Override
from ..plan import Plan, Rehearsal, Verdict
from ..steps.recompile import Recompile

PURPOSES = {
    "ccache": "Cache compiles with ccache",
    "sccache": "Cache compiles with sccache",
    "distcc": "Compile on other machines with distcc",
    "icecc": "Compile on other machines with icecc",
}


class HostTrial(Rehearsal, frozen=True):
    distcc: str
    compiler: str

    def run(self, case: Case, scratch: Path, cancel: threading.Event) -> Verdict:
        problems = distcc.host_problems(self.distcc, self.compiler, case.variables)
        return Verdict("failed", "; ".join(problems)) if problems else Verdict("passed")


def use_launcher(case: Case) -> Iterator[Plan]:
    for name in PURPOSES:
        path = installed(case, name)
        if path and launcher_in_use(case) != name and (plan := launcher_plan(case, name, path)):
            yield plan


def installed(case: Case, name: str) -> str | None:
    return shutil.which(name, path=case.variables.get("PATH"))


def launcher_in_use(case: Case) -> str:
    return os.path.basename(case.build.configuration().launcher or "")


def launcher_plan(case: Case, name: str, path: str) -> Plan | None:
    plan = plan_for(case, f"use-{name}", PURPOSES[name], lambda build: build.set_launcher(path))
    if not plan:
        return None
    # The compiler is the same, so the objects that there are stay good.
    steps = tuple(step for step in plan.steps if not isinstance(step, Recompile))
    plan = replace(plan, steps=steps, rebuilds=_rebuilds(case))
    return _with_hosts(plan, case, path) if name == "distcc" else plan


def _rebuilds(case: Case) -> str:
    configuration = case.build.configuration()
    if case.build.system in ("make", "autotools") or "Makefiles" in (configuration.generator or ""):
        return "nothing: make does not notice a launcher"
    if not configuration.configured and case.build.system != "python":
        return "nothing: there is no build yet"
    return "everything, once, because every command line changes"


def _with_hosts(plan: Plan, case: Case, path: str) -> Plan:
    if not distcc.hosts(path, case.variables):
        return replace(plan, caution="distcc knows no other machine yet: set DISTCC_HOSTS.")
    steps, present = plan.steps, case.build.jobs()
    jobs = distcc.job_count(path, case.variables)
    if jobs and jobs != present:
        steps += (store(case, (Override("jobs", "exactly", str(jobs), str(present)),)),)
    configuration = case.build.configuration()
    compiler = configuration.cxx_compiler or configuration.c_compiler or "c++"
    return replace(plan, steps=steps, rehearsal=HostTrial(path, compiler))
