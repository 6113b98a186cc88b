"""One trial of one plan: its scratch space, its limits, and how it repeats a compiler's command."""

import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...base.paths import inside
from ...base.process import PAST_A_LIMIT, CancelledError, Result, run_command
from ...base.units import format_duration
from ...changes.action import Action
from ...command.compiler import CompileCommand
from ..context import FixContext
from ..plan import Plan, TrialResult

OUTPUT = "out"

# Options that name a file to write: with the next word, and within their own.
_WRITES_NEXT = (
    r"-o|--output(-file)?|-M[FTQJ]"
    r"|--?(keep-dir|odir|dumpdir|dumpbase|aux-info|time|serialize-diagnostics)"
)
_WRITES = (
    r"-o(?!pt|penmp).+|-M[FTQJ].+|-M?MD|-MP|-Wp,-M.*|--output(-file)?=.*"
    r"|--?(save-temps|keep|ftime-trace|fdump-|fdeps-|fmodule-output|fopt-info|time=).*"
    r"|-f(optimization-record-file|profile-note|proc-stat-report|diagnostics-format)=.*"
)
_WRITES_MODULES = r"^\S*(fort|flang|ifx|f77|f9[05]|ftn)| -fmodules-ts\b| -fmodule-mapper="
_LINKER_WRITES = r"--?(Map|dependency-file|out-implib|thinlto-cache-dir)"
_ASSEMBLER_WRITES = r"-a[a-z]*=|--MD[=,]"  # a listing, as firmware makefiles ask for
_FRONT_END_ONLY = "--fdevice-syntax-only"
# What these report comes after the front end, even where it names a line of the source.
_BACK_END = r"(?i)\b(ptxas|nvlink|cicc|nvvm|ptx|asm)\b|(?-i:\): Error:)"


class Verdict(NamedTuple):
    result: TrialResult
    note: str = ""
    steps: tuple[Action, ...] | None = None
    """The plan's steps, if the trial has shown that less will do."""


class InconclusiveError(Exception):
    """The trial can tell nothing about the plan. The message says why."""


@dataclass(frozen=True)
class Trial:
    plan: Plan
    context: FixContext
    scratch: Path
    """The only place where it may write."""
    cancel: threading.Event | None
    may_configure: bool
    seconds: float
    started: float

    def check(self) -> float:
        """The seconds that are left. It raises an error once the trial has to stop."""
        if self.cancel and self.cancel.is_set():
            raise CancelledError
        if (left := self.started + self.seconds - time.monotonic()) <= 0:
            raise InconclusiveError(f"the trial was stopped after {format_duration(self.seconds)}")
        return left

    def run(self, command: Sequence[str], cwd: str, environment: Mapping[str, str]) -> Result:
        environment = {**environment, "TMPDIR": str(self.scratch), "CCACHE_DISABLE": "1"}
        result = run_command(command, cwd, environment, self.cancel, seconds=self.check())
        # Scratch space may be mounted so that nothing in it runs.
        is_ours = os.sep in command[0] and inside(os.path.join(cwd, command[0]), self.scratch)
        if result.no_answer and (is_ours or result.exit_code == PAST_A_LIMIT):
            self.check()
            raise InconclusiveError(result.no_answer)
        return result

    def replay(self, job: CompileCommand, output: str = OUTPUT) -> Result:
        """Runs `job` with `output`, a name in scratch space, as the only file that it writes."""
        if re.search(_WRITES_MODULES, " ".join((os.path.basename(job.program), *job.words[1:]))):
            raise InconclusiveError("the job writes module files into the build folder")
        words = [*without_outputs(job.words), "-o", str(self.scratch / output)]
        return self.run(words, job.cwd, self._environment(job))

    def shortened(self, job: CompileCommand) -> CompileCommand:
        """nvcc spends most of its time after its front end. An error of the front end, and a
        change that touches no architecture, can be judged without that."""
        failure = self.context.failure
        is_of_the_source = failure and failure.line and not re.search(_BACK_END, failure.text)
        if not (job.is_nvcc and is_of_the_source) or job.links:
            return job
        if job.architectures != self.job.architectures:
            return job
        usage = self.run((job.program, "--help"), job.cwd, self._environment(job)).output
        return job.adding(_FRONT_END_ONLY) if _FRONT_END_ONLY in usage else job

    def _environment(self, job: CompileCommand) -> dict[str, str]:
        return {**self.context.build.environment, **dict(job.variables)}

    @property
    def job(self) -> CompileCommand:
        if self.context.failed_job is None:
            raise InconclusiveError("the failed command is not known")
        return self.context.failed_job

    def unchanged(self) -> Result:
        """How the failed job ends when it is repeated as it was. All plans share one answer."""
        if self.job not in self.context.replays:
            self.context.replays[self.job] = self.replay(self.shortened(self.job), "unchanged")
        return self.context.replays[self.job]


@contextmanager
def trial_of(
    plan: Plan,
    context: FixContext,
    cancel: threading.Event | None = None,
    may_configure: bool = False,
    *,
    seconds: float,
) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="buildmedic-trial-") as folder:
        scratch = Path(os.path.realpath(folder))
        yield Trial(plan, context, scratch, cancel, may_configure, seconds, time.monotonic())


def without_outputs(words: tuple[str, ...]) -> list[str]:
    kept: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if re.fullmatch(_WRITES_NEXT, word):
            next(remaining, None)
        elif word == "-Xlinker":
            option = next(remaining, "")
            if re.fullmatch(_LINKER_WRITES, option):
                next(remaining, None)  # -Xlinker again
                next(remaining, None)  # the file
            elif not re.match(_LINKER_WRITES, option):
                kept += [word, option]
        elif word.startswith("-Wl,"):
            if re.fullmatch(f"-Wl,{_LINKER_WRITES}", word):
                next(remaining, None)
            elif (rest := re.sub(f",{_LINKER_WRITES}[=,][^,]*", "", word)) != "-Wl":
                kept.append(rest)
        elif word.startswith("-Wa,"):
            if (rest := re.sub(f",(?:{_ASSEMBLER_WRITES})[^,]*", "", word)) != "-Wa":
                kept.append(rest)
        elif not re.fullmatch(_WRITES, word):
            kept.append(word)
    return kept
