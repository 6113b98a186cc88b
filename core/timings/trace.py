"""A run's timings in Chrome's trace event format, which Perfetto opens."""

import msgspec

from .timings import Timings


def chrome_trace(timings: Timings) -> bytes:
    events: list[dict[str, object]] = [
        {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": f"run {timings.run}"}}
    ]
    for job in timings.jobs:
        start = _microseconds(job.start)
        details = {
            "output": job.output,
            "peak bytes": job.peak,
            "seconds held": job.held,
            "sampled": job.sampled,
        }
        span = {"ts": start, "dur": _microseconds(job.end) - start, "tid": job.lane + 1}
        events.append({"ph": "X", "pid": 1, "name": job.file, **span, "args": details})
    for load in timings.load:
        counter = {"ph": "C", "pid": 1, "ts": _microseconds(load.start)}
        events.append({**counter, "name": "busy", "args": {"cores": round(load.cores, 2)}})
        events.append({**counter, "name": "memory", "args": {"bytes": load.memory}})
    return msgspec.json.encode({"traceEvents": events, "displayTimeUnit": "ms"})


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)
