"""What a build system answers, as data."""

from msgspec import Struct

from ...command.compiler import CompileCommand

Pairs = tuple[tuple[str, str], ...]


class Configuration(Struct, frozen=True):
    """What the build really uses. None or empty means that the files do not say."""

    configured: bool = False  # false: these are the choices that configuring would start from
    c_compiler: str | None = None  # programs are absolute paths where they can be found
    cxx_compiler: str | None = None
    cuda_compiler: str | None = None
    cuda_host_compiler: str | None = None  # None: nvcc takes gcc from PATH
    uses_cuda: bool = False
    architectures: tuple[str, ...] = ()  # as CMake spells them: 86, 90a-real, 75-virtual, native
    standard: str | None = None  # c++17
    commands: tuple[CompileCommand, ...] = ()  # one of each kind that must succeed
    build_type: str | None = None
    launcher: str | None = None
    generator: str | None = None
    build_program: str | None = None  # the make or ninja that does the work
    cmake: str | None = None
    python: str | None = None
    options: Pairs = ()  # what configuring afresh must repeat; CMake's are named NAME:TYPE


class Setting(Struct, frozen=True):
    """How to turn one knob. Values are whole: what the user had set is already in them."""

    entries: Pairs = ()  # kept by the build folder; set by Build.configure_step
    variables: Pairs = ()  # for the environment of the build, and of configuring
    arguments: tuple[str, ...] = ()  # for the call that builds; added by amend.amend
    program: str | None = None  # replaces a compiler that the user calls directly
    fresh: bool = False  # takes effect only in an empty build folder
    forget: tuple[str, ...] = ()  # glob patterns of what the folder remembers and must find anew


def combined(*settings: Setting | None) -> Setting | None:
    """Where they differ, the last wins. None if together they change nothing."""
    whole = Setting()
    for setting in filter(None, settings):
        whole = Setting(
            entries=tuple(dict(whole.entries + setting.entries).items()),
            variables=tuple(dict(whole.variables + setting.variables).items()),
            arguments=whole.arguments + setting.arguments,
            program=setting.program or whole.program,
            fresh=whole.fresh or setting.fresh,
            forget=whole.forget + setting.forget,
        )
    return None if whole == Setting() else whole


class Knob(Struct, frozen=True, forbid_unknown_fields=True):
    """A project's own way to set something. Values are templates with {placeholders}."""

    entries: dict[str, str] = {}
    variables: dict[str, str] = {}
    accepts: tuple[str, ...] = ()  # the only architectures that it takes, if it is particular
    keeps_ptx: bool = False  # it builds PTX for each architecture without being asked


class Knobs(Struct, frozen=True, forbid_unknown_fields=True):
    """What a profile knows better than the build system."""

    compiler: Knob | None = None  # {c} {cxx} {cuda_host}; on top of the build system's way
    architectures: Knob | None = None  # {numbers} is 80;86 and {dotted} 8.0;8.6; instead of it
    jobs: Knob | None = None  # {jobs}; on top of the build system's way
    # It compiles CUDA wherever it finds a toolkit, unless one of these settings has such a value.
    cuda_unless: dict[str, tuple[str, ...]] = {}
    sub_builds: tuple[str, ...] = ()  # globs for CMake folders that it builds in elsewhere
