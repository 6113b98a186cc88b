"""The incremental analysis of one log. How the bytes are cut into chunks changes nothing."""

from bisect import bisect_right
from collections.abc import Iterable

from msgspec.structs import replace

from .decide.decision import Decision
from .decide.ending import shows_exit_code_zero
from .decide.hidden import hidden_jobs
from .describe.failure import describe, remark
from .findings import Findings, HiddenFailure, Unrecovered
from .formats.format import COUNTED, ERRORS, SCANNED, Role
from .problems.collector import Collector
from .scan.matches import read_as, recognise
from .scan.scanner import Scan, Scanner, blocks, last_progress
from .scan.store import MatchStore
from .scan.window import PAGE, LogWindow
from .scan.wrapping import unwrapped

# A build prints the same harmless line again and again.
_HARMLESS_KEPT = 1000
# Up to this many errors, a running build is decided anew after each.
_FEW_ERRORS = 15
# A log of up to this many bytes may have been copied from a terminal's scrollback.
_LONGEST_COPY = 1_000_000


class Analyser:
    """The analysis of one log, for one thread at a time. Its memory is bounded."""

    def __init__(
        self,
        unwraps: bool = True,
        quotes_warnings: bool = True,
        unrecovered: Unrecovered | None = None,
        ahead: Iterable[Scan] = (),
    ) -> None:
        """A caller that shows no warning's own lines saves much time without `quotes_warnings`.
        Without `unrecovered`, a command that exits with 0 has passed whatever it printed.
        `ahead` are the same log's `scans`, if another process makes them."""
        self._unrecovered = unrecovered
        self._quotes_warnings = quotes_warnings
        self._scanner = Scanner(ahead)
        self._warning_count = 0
        self._window = LogWindow()
        if unrecovered:
            self._window.pin(0)  # a script runs its generators first
        self._store = MatchStore(self._window)
        self._collector = Collector(self._window, quotes_warnings)
        self._harmless: set[bytes] = set()
        self._copy = bytearray() if unwraps else None
        self._finished = False
        self._progress: tuple[int, int] | None = None
        self._decided = Findings()
        self._decided_at: object = None
        self._errors_decided = 0
        self._findings = Findings()
        self._findings_at: object = None

    def feed(self, chunk: bytes) -> None:
        window = self._window
        fits = self._copy is not None and window.size + len(chunk) <= _LONGEST_COPY
        self._copy = self._copy if fits else None
        if self._copy is not None:
            self._copy += chunk
        for block in blocks(chunk):
            window.append(block)
            scan = self._scanner.scan(block)
            for offset, raw in scan.candidates:
                if raw not in self._harmless:
                    self._read(offset, raw)
            self._warning_count += len(scan.warnings[1])
            self._collector.add_warnings(*scan.warnings)
            self._collector.catch_up()
            window.forget_old_pages()

    def _read(self, offset: int, raw: bytes) -> None:
        line = self._window.read(offset, raw)
        flood = self._store.flooding_format()
        match = (read_as(flood, line) if flood else None) or recognise(line)
        if match and match.role in SCANNED and not self._store.has_informational(match):
            self._store.add(match, offset)
            if match.role in COUNTED:
                self._collector.add_error(match, offset)
        elif len(self._harmless) < _HARMLESS_KEPT:
            self._harmless.add(raw)

    def finish(self) -> None:
        """Marks the log as whole, so that its last line counts even without a newline."""
        if self._window.recent_bytes()[-1:] not in (b"", b"\n"):
            self.feed(b"\n")
        self._finished = True

    def findings(self, exit_code: int | None = None, is_flooded: bool = False) -> Findings:
        """What is known so far. An exit code overrules what the log only seems to say.

        While the caller `is_flooded` with output, new warnings are only counted: they may turn out
        to be so many that few are listed."""
        asked_at = (self._window.size, self._finished, exit_code, is_flooded)
        if self._findings_at == asked_at:
            return self._findings
        ended = self._finished or exit_code is not None
        if (state := asked_at if ended else self._state()) != self._decided_at:
            self._decided, self._decided_at = self._decide(ended, exit_code), state
        self._progress = last_progress(self._window.recent_bytes()) or self._progress
        self._findings_at = asked_at
        self._findings = replace(
            self._collector.listed(self._with_later_errors(self._decided), ended, is_flooded),
            warning_count=self._warning_count,
            progress=self._progress,
            line_count=self._window.line_count,
        )
        if self._finished and exit_code is None:
            self._findings = self._as_unwrapped(self._findings) or self._findings
        return self._findings

    def _as_unwrapped(self, as_it_stands: Findings) -> Findings | None:
        """The findings with broken lines joined, if a terminal broke them and that reads better."""
        copy = unwrapped(bytes(self._copy)) if self._copy else None
        if copy is None:
            return None
        analyser = Analyser(unwraps=False, quotes_warnings=self._quotes_warnings)
        analyser.feed(copy.log)
        analyser.finish()
        findings = analyser.findings()
        if not (_has_error(findings) or (findings.failures and not as_it_stands.failures)):
            return None
        return replace(findings.renumbered(copy.numbers), line_count=as_it_stands.line_count)

    def _state(self) -> object:
        """A value that changes when a running build prints what may change the decision."""
        store = self._store
        if self._decided.failures and store.error_count > _FEW_ERRORS:
            # Deciding takes longer the more errors there are, and matters less.
            return store.error_count.bit_length(), store.other_count.bit_length()
        return min(self._window.size, store.latest_offset + 2 * PAGE)

    def _with_later_errors(self, decided: Findings) -> Findings:
        later = self._store.error_count - self._errors_decided
        lines = (*decided.error_lines, *self._store.error_lines[self._errors_decided :])
        return replace(decided, error_count=decided.error_count + later, error_lines=lines)

    def _decide(self, ended: bool, exit_code: int | None) -> Findings:
        store, window = self._store, self._window
        self._errors_decided = store.error_count
        findings = Findings(
            outcome="passed",
            toolchain=tuple(match.line.text for match in store.informational(Role.IDENTITY)),
            remarks=tuple(remark(match, window) for match in store.informational(Role.REMARK)),
        )
        if exit_code == 0:
            return self._with_hidden_failures(findings)
        if ended and exit_code is None and shows_exit_code_zero(window):
            return findings
        decision = Decision(store.matches(), window, ended, failed=exit_code is not None)
        findings = replace(
            findings,
            outcome=decision.outcome(),
            lines_after_failure=decision.lines_after_failure(),
            other_builds=decision.other_builds(),
            later_build_passed=decision.later_build_passed(),
            lacks_error=decision.lacks_error(),
        )
        if not decision.jobs:
            return findings
        lines = decision.error_lines(store.error_lines)
        return replace(
            findings,
            failures=tuple(describe(job, decision.matches, store, window) for job in decision.jobs),
            error_count=store.error_count - len(store.error_lines) + len(lines),
            error_lines=lines,
        )

    def _with_hidden_failures(self, passed: Findings) -> Findings:
        store, window = self._store, self._window
        if not self._unrecovered:
            return passed
        matches, jobs = hidden_jobs(store.matches(), window)
        hidden = [HiddenFailure(describe(x.job, matches, store, window), *x[1:]) for x in jobs]
        hidden.sort(key=lambda each: (not each.failure.recognised, each.failure.log_line))
        standing = self._unrecovered(hidden)
        failures = tuple(each.failure for each in hidden if each.failure.log_line in standing)
        if not failures:
            return passed
        # An error belongs to the job whose first error is the last before it.
        firsts = sorted(each.failure.log_line for each in hidden)
        errors = {match.number for match in matches if match.role in ERRORS} | standing
        lines = tuple(
            line
            for line in sorted(errors)
            if line >= firsts[0] and firsts[bisect_right(firsts, line) - 1] in standing
        )
        return replace(
            passed, outcome="failed", failures=failures, error_count=len(lines), error_lines=lines
        )


def _has_error(findings: Findings) -> bool:
    return bool(findings.failures) and findings.failures[0].recognised
