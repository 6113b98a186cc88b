"""Holds a killed job against the kernel's count of out-of-memory kills."""

from ...units import counted, format_size
from ..scene import Scene
from .verdict import Details, Verdict, noted


def killed_job(scene: Scene, details: Details) -> Verdict:
    failure, facts = scene.failure, scene.facts
    victim = scene.kills.victim(failure.job, failure.file) if scene.kills else None
    peak = format_size(victim.peak) if victim and victim.peak else None
    memory = facts.limits.memory if facts else None
    jobs = facts.used.jobs if facts else None
    return noted(
        f"The job for {victim.file} had grown to {peak}" if victim and peak else None,
        f"The build may use {format_size(memory)} of memory" if memory else None,
        f"It ran up to {jobs} jobs at once" if jobs and jobs > 1 else None,
        target=victim.file if victim else failure.job,
        memory=peak,
    )


def address_space_limit(scene: Scene, details: Details) -> Verdict | None:
    limit = scene.facts.limits.address_space if scene.facts else None
    return noted(memory=format_size(limit)) if limit else None


def kernel_counted_kill(scene: Scene, details: Details) -> Verdict | None:
    kills = scene.kills
    if not (kills and kills.oom_kills):
        return None
    # The host's counter also rises for other people's processes.
    ours = kills.counter == "cgroup" or any(job.oom_killed for job in kills.jobs)
    if not ours:
        return None
    count = counted(kills.oom_kills, "out-of-memory kill")
    return noted(f"The kernel counted {count} in this {kills.counter} during the build")


def kernel_counted_no_kill(scene: Scene, details: Details) -> Verdict | None:
    if not scene.kills or scene.kills.oom_kills != 0:
        return None
    return noted("The kernel's count of out-of-memory kills did not rise during the build")
