"""Runs CMake, meson or a configure script, and checks the result: they exit 0 after ignoring a
setting, or after dropping others."""

import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...base.process import Result
from ...command.shell_line import pasteable
from ...project.build_folder import BuildFolder, is_on
from ...project.overrides import FLAG_LISTS
from ...project.systems.answers import Pairs
from ...project.systems.build import Build
from ...project.systems.cmake.outline import differs_from_default
from ...project.systems.locate import locate
from ...runs.masking import comparable, is_same, printable, secrets_among
from ...runs.request import Step
from ...runs.secrets import holds_any, secrets_in, secrets_of, withhold
from ..action import Action, ActionContext, FixError, SameFailureError
from ..commands import complaint
from ..hand_edits import keeping_edits, restore_if_cut_off, small_files
from ..patch import Patch, digest, patch_between
from ..safety_copy import guarding
from . import fetched as downloads


class _Rewritten(msgspec.Struct, frozen=True):
    path: str
    content: bytes
    modified: int  # in nanoseconds
    new_checksum: int


@contextmanager
def noting_rewritten(folder: str, context: ActionContext) -> Iterator[None]:
    """Keeps the files that configuring writes over, such as a config.h that names the compiler.
    No build system lists them, so they are not set aside with the rest of a folder's state."""
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in small_files(folder)}
    with guarding(context.project_root or folder, folder, context.say):
        yield
    cached = (f"-D{name}={value}" for name, value in BuildFolder(folder).cache.items())
    secrets = secrets_among(cached, context.environment)
    rewritten = [
        _Rewritten(str(path), content, modified, zlib.crc32(path.read_bytes()))
        for path, (content, modified) in before.items()
        if path.is_file()
        and path.stat().st_mtime_ns != modified
        and not holds_any(os.fsdecode(content), secrets)
        and not any(secrets_in(os.fsdecode(content)))
    ]
    context.note("rewritten", rewritten)


def restore_rewritten(context: ActionContext) -> None:
    """Puts back those that are still as configuring left them."""
    for each in context.recall("rewritten", list[_Rewritten]) or ():
        path = Path(each.path)
        if path.is_file() and zlib.crc32(path.read_bytes()) == each.new_checksum:
            path.write_bytes(each.content)
            os.utime(path, ns=(each.modified, each.modified))


# Dozens of these are in every cache, and would bury the options that the user chose.
_ROUTINE = r"-DCMAKE_(\w+:\w+=|(\w+_FLAGS_[A-Z]+|INSTALL_\w+DIR|SKIP_\w+|\w+_MAKEFILE):.*)"


class Configure(Action, frozen=True):
    folder: str
    step: Step
    entries: Pairs = ()
    fresh: bool = False
    """The folder was emptied first, so undoing that undoes this."""
    kept: Pairs = ()
    """The options from before."""
    cxx: str | None = None
    """The C++ compiler that must be in use afterwards."""
    job: str = ""
    words: tuple[str, ...] = ()
    """What the command of `job` must hold afterwards."""
    old_error: str | None = None
    """Set if configuring failed before. It may fail again, further on, but not with this."""
    fetched: tuple[str, ...] = ()
    """The folders of downloaded sources."""

    def describe(self) -> str:
        if self.fresh:
            return f"Configure {self.folder} from scratch, with the same generator and options"
        settings = ", ".join(printable(f"{name}={value}") for name, value in self.entries)
        return f"Configure {self.folder} " + (f"with {settings}" if settings else "again")

    def commands(self) -> tuple[str, ...]:
        words = [word for word in self.step.command if not re.fullmatch(_ROUTINE, word)]
        return (pasteable(words, self.step.cwd, dict(self.step.variables)),)

    def details(self) -> tuple[str, ...]:
        lines = []
        if routine := sum(bool(re.fullmatch(_ROUTINE, word)) for word in self.step.command):
            lines.append(f"It also repeats {routine} of CMake's own CMAKE_* settings, unchanged.")
        if self.fresh and self.fetched:
            lines.append(downloads.described(self.fetched))
        return tuple(lines)

    def for_journal(self, secrets: Mapping[str, str]) -> Action:
        secrets = secrets_of(secrets, (self.step,)) | dict(secrets)
        return replace(
            self,
            step=withhold((self.step,), secrets)[0],
            entries=_comparable(self.entries, secrets),
            kept=_comparable(self.kept, secrets),
            words=(),
            old_error=None,
        )

    def identity(self) -> object:
        return self.folder, self.entries, self.fresh

    def place(self) -> str:
        return self.folder

    def apply(self, context: ActionContext) -> None:
        secrets = secrets_of(context.environment, (self.step,))
        self._note_old_values(secrets, context)
        with (
            noting_rewritten(self.folder, context)
            if self.fresh
            else keeping_edits(self.folder, context)
        ):
            result = run_configure(self.step, self.folder, self.fetched, self.fresh, context)
        if not result.passed:
            if self.old_error in (None, complaint(result)):
                kind = FixError if self.old_error is None else SameFailureError
                raise kind(f"configuring failed: {complaint(result)}")
            context.say(f"Configuring now stops at another error: {complaint(result)}")
        context.note("passed", result.passed)
        context.note("after", dict(_comparable(tuple(self._watched(context).items()), secrets)))

    def verify(self, context: ActionContext) -> None:
        if not context.recall("passed", bool):
            return
        build = self._build(context)
        entries = build.entries()
        asked = self._asked()
        for name, value in self.kept:
            name, _, kind = name.partition(":")
            value = asked.get(name, value)
            now = entries.get(name, value)
            if kind == "BOOL" and is_on(value) and not is_on(now):
                raise FixError(f"configuring turned {name} off")
        used = build.configuration().cxx_compiler
        if self.cxx and used and os.path.realpath(used) != os.path.realpath(self.cxx):
            raise FixError(f"the project's own files choose {used}, whatever they are told")
        job = build.compile_command(self.job) if self.words else None
        if job and not set(self.words) <= set(job.words):
            raise FixError(f"{' '.join(self.words)} did not reach the command for {self.job}")

    def undo_conflict(self, context: ActionContext) -> str | None:
        now = self._watched(context)
        after = context.recall("after", dict[str, str])
        before = context.recall("before", dict[str, str | None]) or {}
        may_be_chosen = context.recall("passed", bool) is not False
        if after is None:  # it was cut off, and the user may since have configured by hand
            after = self._expected(now)
        for name, value in now.items():
            if is_same(before.get(name), value):
                continue  # the build has set it back, as undoing would
            if name in self._users_flags(now, context):
                continue
            # The default of an option that the project declared since is no choice of the user's.
            chosen = name not in after and may_be_chosen and self._is_chosen(name, value, context)
            changed = chosen or not is_same(after.get(name, value), value)
            if changed and not self._comes_of_building(name, value, after):
                old = after.get(name, "")
                back = "its earlier value" if old.startswith("<secret ") else repr(old)
                back = f"set it back to {back}" if name in after else "remove it"
                now_is = f"{name} has been set to {printable(value)!r} since"
                return f"{now_is}; {back}, or delete {self.folder}"
        return None

    def undo(self, context: ActionContext) -> None:
        restore_if_cut_off(context)
        downloads.restore_copies(context)
        restore_rewritten(context)
        before = context.recall("before", dict[str, str | None])
        build = self._build(context)
        if self.fresh or before is None or not (fixed := build.entries()):
            return
        before = self._with_secrets(before, fixed, context)
        before |= dict.fromkeys(context.recall("defaults", list[str]) or ())
        before |= self._users_flags(fixed, context)
        if step := build.restore_step(before):
            downloads.name_loose_commits(self.fetched, context)
            # It may fail as it did before the fix; the old values are stored even so.
            with keeping_edits(self.folder, context):
                _set_meson_options(step, self.folder, context)
                result = context.run(step.command, step.cwd)
            now = self._build(context).entries()
            left = [n for n in before if n in now and before[n] != now[n] == fixed.get(n)]
            if left and not result.passed:
                context.say(
                    f"{self.folder} still has the fix's {', '.join(left)}, because configuring "
                    f"failed: {complaint(result)}. Configure it from scratch"
                )

    def _users_flags(self, now: Mapping[str, str], context: ActionContext) -> dict[str, str]:
        """The lists of flags that the user has chosen anew, without what the fix adds to them."""
        before = context.recall("before", dict[str, str | None]) or {}
        found = {}
        for name, value in () if self.fresh else self.entries:
            added = f" {value.removeprefix(before.get(name) or '').strip()} "
            flags = f" {now.get(name, value)} "
            if re.fullmatch(FLAG_LISTS, name) and flags != f" {value} " and added in flags:
                found[name] = flags.replace(added, " ", 1).strip()
        return found

    def _asked(self) -> dict[str, str]:
        """The command repeats the old options first, so the last word on each counts."""
        words = "\0".join(self.step.command)
        return dict(re.findall(r"(?:^|\0)-D\0?([\w.]+)(?::\w+)?=([^\0]*)", words))

    def _expected(self, now: dict[str, str]) -> dict[str, str]:
        """What configuring would have left. An old option that it did not repeat may be any."""
        asked, kept = self._asked(), {x.partition(":")[0]: value for x, value in self.kept}
        old = {name: kept[name] if name in asked else now.get(name, "") for name in kept}
        return asked | old | dict(self.entries)

    def _note_old_values(self, secrets: Mapping[str, str], context: ActionContext) -> None:
        """A value that holds a secret is noted as the way to get it back from the new one."""
        build = self._build(context)
        old = build.entries()
        if build.system == "autotools":  # a script treats a value that it is given otherwise
            given = dict(build.configuration().options)
            context.note("defaults", [name for name, _ in self.entries if name not in given])
        before: dict[str, str | None] = {name: None for name, _ in self.entries}
        patches = {}
        for name, new in (entry for entry in self.entries if entry[0] in old):
            before[name] = comparable(name, old[name], secrets)
            if before[name] != old[name]:
                patches[name] = patch = patch_between(os.fsencode(new), os.fsencode(old[name]))
                known = secrets_among((f"-D{name}={old[name]}",), secrets)
                if holds_any(os.fsdecode(patch.inserted), known):
                    raise FixError(f"{name} holds a secret that undo could not put back")
        context.note("patches", patches)
        context.note("before", before)

    def _with_secrets(
        self, before: dict[str, str | None], now: dict[str, str], context: ActionContext
    ) -> dict[str, str | None]:
        for name, patch in (context.recall("patches", dict[str, Patch]) or {}).items():
            value = os.fsencode(now.get(name, ""))
            old = patch.applied_to(value) if digest(value) == patch.source else None
            before[name] = os.fsdecode(value if old is None else old)
        return before

    def _build(self, context: ActionContext) -> Build:
        """The folder's Build. It gets none of the user's variables, so it answers from the
        folder."""
        environment = {"PATH": context.environment.get("PATH", os.defpath)}
        return locate(Step("build", ("make",), self.folder), environment)

    def _watched(self, context: ActionContext) -> dict[str, str]:
        """The settings that undoing would replace."""
        build = self._build(context)
        if self.fresh:
            return {name.partition(":")[0]: value for name, value in build.configuration().options}
        entries = build.entries()
        return {name: entries[name] for name, _ in self.entries if name in entries}

    def _comes_of_building(self, name: str, value: str, after: dict[str, str]) -> bool:
        """The build's own command sets it so, or the project works it out anew each time."""
        spelling = rf"(?s)(-D)?{re.escape(name)}(:\w+)?={re.escape(value)}"
        if any(re.fullmatch(spelling, word) for word in self.step.command):
            return True
        kept = {each.partition(":")[0]: old for each, old in self.kept}
        asked = any(word.startswith(f"-D{name}=") for word in self.step.command)
        return not asked and name in kept and kept[name] != after.get(name)

    def _is_chosen(self, name: str, value: str, context: ActionContext) -> bool:
        """Only an option that came from a command line is listed without a type."""
        build = self._build(context)
        is_untyped = name in dict(build.configuration().options)
        return is_untyped or differs_from_default(build.source_folder, name, value)


def run_configure(
    step: Step, folder: str, fetched: tuple[str, ...], fresh: bool, context: ActionContext
) -> Result:
    """Runs the step without losing anything in the `fetched` sources."""
    downloads.name_loose_commits(fetched, context)
    downloads.keep_copies(folder, fetched if fresh else (), context)
    _set_meson_options(step, folder, context)
    result = context.run(step.command, step.cwd, dict(step.variables))
    if downloads.put_back(folder, context):
        result = context.run(step.command, step.cwd, dict(step.variables))
    if result.passed:
        downloads.keep_edited_archives(folder, context)
    return result


def _set_meson_options(step: Step, folder: str, context: ActionContext) -> None:
    """`setup --reconfigure` of meson 1.0 records a new `c_args`, but goes on using the old one."""
    options = [word for word in step.command if word.startswith("-D")]
    if options and {"setup", "--reconfigure"} <= {*step.command}:
        context.run(
            (step.command[0], "configure", folder, *options), step.cwd, dict(step.variables)
        )


def _comparable(options: Pairs, secrets: Mapping[str, str]) -> Pairs:
    return tuple((name, comparable(name, value, secrets)) for name, value in options)


class PendingOptions(Action, frozen=True):
    """Stored overrides bring them into the cache; this takes them out again."""

    folder: str
    entries: Pairs

    def describe(self) -> str:
        return f"Let {self.folder} take the settings when it is first configured"

    def for_journal(self, secrets: Mapping[str, str]) -> Action:
        return replace(self, entries=_comparable(self.entries, secrets))

    def place(self) -> str:
        return self.folder

    def apply(self, context: ActionContext) -> None:
        pass

    def undo(self, context: ActionContext) -> None:
        cached = BuildFolder(self.folder).cache
        if taken := [
            f"-U{name}" for name, value in self.entries if is_same(value, cached.get(name))
        ]:
            context.run((cached.get("CMAKE_COMMAND", "cmake"), *taken, self.folder), self.folder)
