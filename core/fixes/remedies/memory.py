"""Runs fewer jobs at once after one was killed for memory, or ran too early."""

from collections.abc import Iterator

from ...units import counted, parse_size
from ..adjust import store
from ..case import Case
from ..change import Advice
from ..overrides import Override
from ..plan import Plan
from .stale import setting_aside_truncated


def fewer_jobs(case: Case) -> Iterator[Plan]:
    if case.cause_id == "parallel-race":
        step = store(case, (Override("jobs", "", "1"),))
        caution = "The build files still lack the dependency."
        yield Plan("fewer-jobs", "Build with 1 job", (step,), "only what is left", caution=caution)
        return
    limits, asked = case.facts.limits, case.build.jobs()
    if asked == 1:
        advice = Advice("Free some memory or add swap, or compile that file with less: -O1, no -g")
        yield Plan("fewer-jobs", "One job alone needs more memory than there is", (advice,))
        return
    jobs = (asked or limits.cpus or 2) // 2
    if limits.memory_available and case.profile:
        jobs = min(jobs, limits.memory_available // parse_size(case.profile.memory_per_job))
    jobs = max(jobs, 1)
    steps = (store(case, (Override("jobs", "", str(jobs)),)), setting_aside_truncated(case))
    title = f"Build with {counted(jobs, 'job')}" + (f" instead of {asked}" if asked else "")
    yield Plan("fewer-jobs", title, tuple(filter(None, steps)), rebuilds="only what is left")
