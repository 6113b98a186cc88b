"""What buildmedic knows about a kind of project, as the files in profiles/projects state it."""

from msgspec import Struct

from ..buildsystems.answers import Knobs


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Sign(Table, frozen=True):
    """A file that the project has, and a regular expression that must match in it."""

    file: str
    contains: str = ""


class ProfileStep(Table, frozen=True):
    name: str
    command: tuple[str, ...]
    cwd: str = "{source}"
    variables: dict[str, str] = {}
    optional: bool = False  # runs only when asked for with --step
    unless: str | None = None  # a glob; the step is skipped while a file matches it


class Minimums(Table, frozen=True):
    """Below these, every revision of the project that the profile recognises fails."""

    cmake: str | None = None
    gcc: str | None = None
    clang: str | None = None
    cuda: str | None = None
    python: str | None = None
    standard: str | None = None  # c++17
    open_files: int | None = None


class Fault(Table, frozen=True):
    """A fault known upstream."""

    summary: str
    link: str
    cause: str  # the cause id under which it shows
    matches: str = ""  # a regular expression for the error's text


class Profile(Table, frozen=True):
    name: str
    title: str = ""
    extends: str | None = None
    signs: tuple[Sign, ...] = ()  # all must hold
    any_sign: tuple[Sign, ...] = ()  # one must hold
    rank: int = 0  # of the profiles that fit, the highest wins
    source: str = "."  # the folder with the top build file, from the project's root
    build: str = "build"  # where to build if the user has no build folder yet
    options: tuple[str, ...] = ()  # for the first configure
    steps: tuple[ProfileStep, ...] = ()
    memory_per_job: str = "1G"
    knobs: Knobs = Knobs()
    minimums: Minimums = Minimums()
    faults: tuple[Fault, ...] = ()
    image: str | None = None  # a command that opens the official development image

    def known_faults(self, cause: str, error_text: str) -> tuple[Fault, ...]:
        import re

        return tuple(
            f for f in self.faults if f.cause == cause and re.search(f.matches, error_text)
        )
