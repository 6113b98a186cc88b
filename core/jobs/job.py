"""One running job, as it develops from sample to sample."""

import math
from dataclasses import dataclass, field

from .processes import Process

# How long it takes, roughly, for a job that has fallen asleep to count as not working.
_PATIENCE_SECONDS = 1.0


@dataclass(eq=False)
class Job:
    start: float  # seconds since the run started
    file: str = ""
    output: str = ""
    threads: int = 1
    change: str = ""
    under_ninja: bool = False
    is_compile: bool = False
    is_noted: bool = True  # false for what is no work of its own: wrappers and configure's probes
    processes: list[Process] = field(default_factory=list)  # parents first
    memory: int = 0
    peak: int = 0
    is_held: bool = False
    held_seconds: float = 0.0
    _cpu: float = 0.0
    _busyness: float = 1.0

    def update(self, processes: list[Process], seconds: float) -> None:
        """`seconds` have passed since the last sample."""
        cpu = sum(process.cpu for process in processes)
        if self.is_held:
            self.held_seconds += seconds
        elif self.processes:
            # A starved compiler gets little CPU but is runnable, and a linker's main thread
            # sleeps while its others work. What someone else has paused is not stuck either.
            is_busy = cpu - self._cpu > seconds / 3 or any(p.state in "RDTt" for p in processes)
            self._busyness += (is_busy - self._busyness) * -math.expm1(-seconds / _PATIENCE_SECONDS)
        self.processes, self._cpu = processes, cpu
        self.memory = sum(process.memory for process in processes)
        self.peak = max(self.peak, self.memory)

    @property
    def is_working(self) -> bool:
        """If not, it may be waiting for a job that we hold."""
        return self._busyness > 0.25
