"""What the runs of one build folder hand on: warnings still in force, errors and failed tests.

An incremental build compiles few files, and so prints few of the project's warnings.
"""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...analysis.findings import Problem, Tally
from ...analysis.problems.collector import MOST_LISTED
from ...analysis.problems.runners import logged_outputs, passed_name
from ...analysis.scan.lines import Line
from ...base import jsonfile
from ...base.paths import file_stem, is_object, source_names
from ...base.walk import MOST_ENTRIES, walk
from ...recorder.jobs.job_log import read_job_log
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run, UnreadableRunError
from ...runs.secret_scanner import printed_secrets
from ...runs.secrets import conceal
from ...runs.store import earlier_runs
from ..examining.reading import findings_of_run
from ..examining.runner_output import runner_logs
from ..file_times import modified_time, written_by
from .details import detailed

_NAME = "problems.json"
# A run that nobody looked at has no history yet, and its log has to be read.
_MOST_UNSEEN_RUNS = 5
_KEPT_LINES = 30
_CHUNK = 1 << 20
# The verdicts of cases in a runner's log, and the lines that frame each test's output.
_OF_CASES = rb"OK|:PASS|Running 0 tests|[Tt]est: |[Oo]utput|- std|={70}"


class KeptWarning(Struct, frozen=True):
    """A compiler's warning, with what shows that its file has not been compiled since."""

    problem: Problem
    sources: tuple[str, ...]
    stamps: dict[str, float]
    """The time of each object that was compiled with it; or, if none was found, of its file."""
    has_objects: bool

    def unchanged(self) -> dict[str, float]:
        if self.problem.path and not os.path.exists(self.problem.path):
            return {}  # the object of a deleted or renamed source stays behind
        return {path: time for path, time in self.stamps.items() if modified_time(path) == time}


class ProblemHistory(Struct, frozen=True):
    """How things stood after a run."""

    is_known: bool = False
    warnings: tuple[KeptWarning, ...] = ()
    errors: tuple[Problem, ...] = ()
    failed_tests: tuple[Problem, ...] = ()
    """Those of earlier runs too, until they are seen to pass."""
    fixed: tuple[Problem, ...] = ()

    def marked(self, problems: Sequence[Problem]) -> list[Problem]:
        """With `is_new` set. In a folder's first run nothing is new."""
        if not self.is_known:
            return list(problems)
        earlier = (*(one.problem for one in self.warnings), *self.errors, *self.failed_tests)
        known = set(map(_identity, earlier))
        return [
            replace(one, is_new=True) if _is_tracked(one) and _identity(one) not in known else one
            for one in problems
        ]

    def lasting(self, problems: Sequence[Problem]) -> list[Problem]:
        """The earlier warnings that a run with these problems so far has not outdated."""
        return [_as_earlier(one.problem) for one in self._not_repeated(problems) if one.stamps]

    def continued(
        self, run: Run, problems: Sequence[Problem], tally: Tally | None
    ) -> "ProblemHistory":
        """After a run that has ended. The first answer is kept, since later builds change files."""
        if kept := jsonfile.load(run.folder / _NAME, ProblemHistory):
            return kept
        now = set(map(_identity, problems))
        problems = _without_secrets(problems, run)
        tests = [one for one in self.failed_tests if one.test and _identity(one) not in now]
        passed = _passed_tests(run, tally) if tests else _Passed(set(), set())
        gone = [one for one in self.errors if _identity(one) not in now]
        is_whole = run.status() in ("passed", "failed")
        after = ProblemHistory(
            is_known=True,
            warnings=tuple(islice(self._warnings_after(run, problems), MOST_LISTED)),
            errors=_kept(problems, "error") + (() if is_whole else tuple(gone)),
            failed_tests=_kept(problems, "test")
            + tuple(one for one in tests if not passed.is_gone(one)),
            fixed=(
                *(one for one in gone if is_whole and _was_reached(one, run, problems)),
                *filter(passed.has_passed, tests),
            ),
        )
        jsonfile.save(run.folder / _NAME, after)
        return after

    def _not_repeated(self, problems: Sequence[Problem]) -> Iterator[KeptWarning]:
        now = set(map(_identity, problems))
        compiled = {source for problem in problems for source in _sources(problem)}
        for one in self.warnings:
            if _identity(one.problem) not in now and not compiled.issuperset(one.sources or [""]):
                yield one

    def _warnings_after(self, run: Run, problems: Sequence[Problem]) -> Iterator[KeptWarning]:
        own = [one for one in problems if one.severity == "warning" and _is_tracked(one)]
        earlier = {_identity(one.problem): one for one in self.warnings if one.has_objects}
        objects = _objects(run, {source for one in own for source in _sources(one)})
        # Beside an error, a compile that left no object has failed, and will be repeated.
        lasts = not any(one.severity == "error" for one in problems)
        for problem in own:
            sources = _sources(problem)
            stamps = {path: time for name in sources for path, time in objects[name].items()}
            if before := earlier.get(_identity(problem)):
                sources, stamps = (*sources, *before.sources), before.unchanged() | stamps
            file = {problem.path: modified_time(problem.path)} if problem.path and lasts else {}
            yield KeptWarning(_trimmed(problem), tuple(set(sources)), stamps or file, bool(stamps))
        others = [one for one in self._not_repeated(problems) if one.unchanged()]
        named = _named_in(
            run, {name for one in others if not one.has_objects for name in one.sources}
        )
        for one in others:
            if one.has_objects or named.isdisjoint(one.sources):
                yield replace(one, problem=_as_earlier(one.problem))


def history_before(run: Run) -> ProblemHistory:
    history, unseen = ProblemHistory(), []
    for earlier in islice(earlier_runs(run), _MOST_UNSEEN_RUNS) if run.is_local else ():
        if kept := jsonfile.load(earlier.folder / _NAME, ProblemHistory):
            history = kept
            break
        unseen.append(earlier)
    for earlier in reversed(unseen):
        with suppress(OSError, UnreadableRunError):  # it may just have been pruned
            findings = findings_of_run(earlier, quotes_warnings=True)
            history = history.continued(earlier, *detailed(earlier, findings))
    current = tuple(replace(one, stamps=one.unchanged()) for one in history.warnings)
    return replace(history, warnings=current)


def _identity(problem: Problem) -> Hashable:
    """Not by line number, since an edit above a problem moves it; but by what the line says."""
    if test := problem.test:
        return test.name
    quoted = next((line for line in problem.output if line.lstrip()[:1].isdigit()), "")
    return problem.severity, problem.file, problem.message, quoted.partition("|")[2].strip()


def _without_secrets(problems: Sequence[Problem], run: Run) -> list[Problem]:
    """A problem that quotes a secret is not handed on: later runs would not know to hide it."""
    known = printed_secrets(run) if problems else ()
    texts = ("\n".join((one.message, *one.output[:_KEPT_LINES])) for one in problems)
    return [one for one, text in zip(problems, texts, strict=True) if conceal(text, known) == text]


def _is_tracked(problem: Problem) -> bool:
    """Other tools' warnings come and go with steps that most builds skip."""
    return problem.severity != "warning" or problem.tool == "compiler"


def _sources(problem: Problem) -> tuple[str, ...]:
    return tuple({one.source for one in (problem, *problem.folded) if one.source})


def _trimmed(problem: Problem) -> Problem:
    return replace(problem, output=problem.output[:_KEPT_LINES], folded=(), is_new=False)


def _kept(problems: Iterable[Problem], severity: str) -> tuple[Problem, ...]:
    return tuple(_as_earlier(_trimmed(one)) for one in problems if one.severity == severity)


def _as_earlier(problem: Problem) -> Problem:
    return problem if problem.log_line is None else replace(problem, log_line=None)


def _was_reached(error: Problem, run: Run, problems: Sequence[Problem]) -> bool:
    """A failed build may have stopped short of an old error in a file that nobody touched."""
    edited = {os.path.basename(path) for path in run.request.triggers}
    if run.status() == "failed":
        own = (one for one in problems if one.severity == "error" and one.file == error.file)
        if (first := next(own, None)) and error.line and (first.line or 0) > error.line:
            return True
        return os.path.basename(error.file or "") in edited
    previous = next(earlier_runs(run), None)
    return previous is not None and previous.request.steps[-1:] == run.request.steps[-1:]


def _objects(run: Run, sources: set[str]) -> dict[str, dict[str, float]]:
    """The objects that the run made of each source, by their names, each with its time."""
    found: dict[str, dict[str, float]] = {source: {} for source in sources}
    by_name: dict[str, list[str]] = {}
    for source in sources:
        for name in {os.path.basename(source), file_stem(source)}:
            by_name.setdefault(name, []).append(source)
    end = run.started + run.duration() + FILE_CLOCK_LAG
    for folder, _, names in walk(run.request.build_folder, MOST_ENTRIES) if sources else ():
        for path in (os.path.join(folder, name) for name in filter(is_object, names)):
            owners = next(filter(None, map(by_name.get, source_names(path))), ())
            time = modified_time(path) if owners else 0
            for source in owners if time >= run.started - FILE_CLOCK_LAG else ():
                found[source][path] = min(time, end)
    return {source: _likeliest(source, objects) for source, objects in found.items()}


def _likeliest(source: str, objects: dict[str, float]) -> dict[str, float]:
    """Of like-named objects, those whose paths share most words with the source's."""
    words = set(re.split(r"[/_.-]", source))

    def likeness(path: str) -> tuple[int, int]:
        stem = os.path.basename(path).partition(".")[0]
        return len(words.intersection(re.split(r"[/_.-]", path))), -len(stem)

    best = max(map(likeness, objects), default=None)
    return {path: time for path, time in objects.items() if likeness(path) == best}


def _named_in(run: Run, sources: set[str]) -> set[str]:
    """The sources that the run's commands, jobs or output mention."""
    if not sources:
        return set()
    said = [word for step in run.steps for word in step.command]
    said += (job.file for job in read_job_log(run).sampled)
    names = {os.fsencode(os.path.basename(source)): source for source in sources}
    named = set()
    for chunk in chain([os.fsencode(" ".join(said))], _chunks(str(run.log_path))):
        named |= {source for name, source in names.items() if name in chunk}
    return named


class _Passed(NamedTuple):
    names: set[str | None]
    with_cases: set[str]
    """The runner's tests whose programs are known to have named the cases that passed."""

    def is_gone(self, problem: Problem) -> bool:
        """Whether it has passed, or its program now passes without it."""
        test = problem.test
        return not test or not self.names.isdisjoint((test.name, (test.within or test).name))

    def has_passed(self, problem: Problem) -> bool:
        test = problem.test
        if test and test.within and test.within.name in self.with_cases:
            return test.name in self.names
        return self.is_gone(problem)


def _passed_tests(run: Run, tally: Tally | None) -> _Passed:
    """ctest and meson print nothing of the cases in a program that passes, but they log it."""
    logs = dict.fromkeys([tally.log] if tally and tally.log else runner_logs(run))
    passed = _Passed(set(map(passed_name, _verdicts(str(run.log_path)))), set())
    for log in (log for log in logs if written_by(run, log)):
        for name, output in logged_outputs(_lines(log, _OF_CASES)).items():
            cases = set(filter(None, (passed_name(line.prefix + line.text) for line in output)))
            passed.names.update(cases)
            if cases or any("Running 0 tests" in line.text for line in output):
                passed.with_cases.add(name)
    return passed


def _verdicts(path: str) -> Iterator[str]:
    return (line.text for line in _lines(path, rb"OK|Passed|:PASS"))


def _lines(path: str, wanted: bytes) -> Iterator[Line]:
    lines = (raw for chunk in _chunks(path) for raw in chunk.split(b"\n"))
    return (Line.from_raw(0, raw) for raw in filter(re.compile(wanted).search, lines))


def _chunks(path: str) -> Iterator[bytes]:
    with suppress(OSError), open(path, "rb") as log:
        while chunk := log.read(_CHUNK) + log.readline(_CHUNK):
            yield chunk
