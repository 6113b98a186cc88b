"""Repeats the failed compile or link with a change, writing only to scratch space."""

import difflib
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

from ..case import Case
from ..commands import Outcome, run_command
from ..culprit import Invocation, failed_invocation
from ..plan import Rehearsal, Verdict

Tweak = Callable[[Invocation], Invocation]
UNKNOWN_COMMAND = Verdict("untried", "the failed command is not known")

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
_WRITES_MODULES = r"^\S*fortran| -fmodules-ts\b| -fmodule-mapper="
_LINKER_WRITES = r"--?(Map|dependency-file|out-implib|thinlto-cache-dir)"


class JobTrial(Rehearsal, frozen=True):
    tweak: Tweak

    def run(self, case: Case, scratch: Path, cancel: threading.Event) -> Verdict:
        job = failed_invocation(case)
        if job is None:
            return UNKNOWN_COMMAND
        if re.search(_WRITES_MODULES, " ".join((os.path.basename(job.words[0]), *job.words[1:]))):
            return Verdict("untried", "the job writes module files into the build folder")
        outcome = replay(self.tweak(job), scratch / "out", case, cancel)
        return verdict(outcome, job, scratch, case, cancel)


def replay(job: Invocation, output: Path, case: Case, cancel: threading.Event) -> Outcome:
    words = [*without_outputs(job.words), "-o", str(output)]
    variables = {"TMPDIR": str(output.parent), "CCACHE_DISABLE": "1"}
    environment = {**case.build.environment, **dict(job.variables), **variables}
    return run_command(words, job.cwd, environment, cancel)


def verdict(
    outcome: Outcome, job: Invocation, scratch: Path, case: Case, cancel: threading.Event
) -> Verdict:
    """A failure counts against the change only if the unchanged job fails as in the build."""
    if outcome.passed:
        return Verdict("passed")
    unchanged = replay(job, scratch / "unchanged", case, cancel)
    message = (case.failure.message or case.failure.text) if case.failure else ""
    alike = difflib.SequenceMatcher(None, message[:300], unchanged.complaint()[:300]).ratio() > 0.6
    if unchanged.passed or alike or message in unchanged.output:
        return Verdict("failed", outcome.complaint())
    return Verdict("untried", f"the job cannot be repeated by itself: {unchanged.complaint()}")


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
        elif not re.fullmatch(_WRITES, word):
            kept.append(word)
    return kept
