"""One list of a run's jobs, from ninja's exact times and our own samples, laid out in lanes."""

import heapq
from bisect import bisect_left

from msgspec import Struct
from msgspec.structs import replace

from ...recorder.jobs.job_log import JobLog, Logged, Sampled

# How far ninja's clock and the kernel's may differ about one job's start.
_CLOCK_SLACK = 0.06


class TimedJob(Struct, frozen=True):
    file: str  # its source, else what it makes, else its program
    output: str
    start: float
    end: float
    peak: int | None  # None if it was over before a sample was taken
    held: float  # seconds paused
    sampled: bool  # False: the times are ninja's own
    lane: int = 0  # jobs in one lane never overlap

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def working_seconds(self) -> float:
        return max(0.0, self.seconds - self.held)


def timeline(job_log: JobLog) -> tuple[TimedJob, ...]:
    seen_as, alone = _pair(job_log)
    jobs = [TimedJob(j.file, j.output, j.start, j.end, j.peak, j.held, True) for j in alone]
    for entry in job_log.logged:
        output, seen = entry.outputs[0], seen_as.get(entry, [])
        # A chain such as `rm && ar && ranlib` is better known by what it makes.
        file = next((job.file for job in seen if job.output in entry.outputs), output)
        peak, held = max((job.peak for job in seen), default=None), sum(job.held for job in seen)
        jobs.append(TimedJob(file, output, entry.start, entry.end, peak, held, False))
    return _in_lanes(jobs)


def _pair(job_log: JobLog) -> tuple[dict[Logged, list[Sampled]], list[Sampled]]:
    """What was sampled of each logged job, and the sampled jobs that ninja did not log."""
    entries = sorted(job_log.logged, key=lambda entry: entry.start)
    starts = [entry.start for entry in entries]
    makers: dict[str, list[Logged]] = {}
    for entry in entries:
        for output in entry.outputs:
            makers.setdefault(output, []).append(entry)
    seen_as: dict[Logged, list[Sampled]] = {}
    alone = []
    for job in sorted(job_log.sampled, key=lambda job: job.output not in makers):
        candidates = makers.get(job.output, [])
        if job.under_ninja and not candidates:
            first = bisect_left(starts, job.start - _CLOCK_SLACK)
            near = entries[first : bisect_left(starts, job.start + _CLOCK_SLACK)]
            candidates = [entry for entry in near if entry not in seen_as]
        if candidates:
            nearest = min(candidates, key=lambda e: abs(e.start - job.start) + abs(e.end - job.end))
            seen_as.setdefault(nearest, []).append(job)
        else:
            alone.append(job)
    return seen_as, alone


def _in_lanes(jobs: list[TimedJob]) -> tuple[TimedJob, ...]:
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    placed = []
    for job in sorted(jobs, key=lambda job: (job.start, job.end)):
        while busy and busy[0][0] <= job.start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        lane = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (job.end, lane))
        placed.append(replace(job, lane=lane))
    return tuple(placed)
