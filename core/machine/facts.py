"""The facts about a machine and a build, as stored in a run folder.

None means unknown, never absent. Nothing here may hold a secret.
"""

from typing import Literal

from msgspec import Struct

Origin = Literal["path", "toolset", "module", "conda", "build"]
# "copied": the folder holds sources but no checkout, as in a release archive.
SubmoduleState = Literal["ok", "never-fetched", "emptied", "wrong-commit", "copied"]


class Compiler(Struct, frozen=True):
    """A C and a C++ driver of one installation. At least one of them exists."""

    family: str  # gcc, clang, apple-clang, intel or nvhpc
    version: str
    cxx: str | None
    cc: str | None
    origin: Origin = "path"  # "build": found only because this build names it
    standards: tuple[str, ...] = ()  # what -std= takes: c++17, gnu++2a, c11...
    default_standard: int | None = None  # of C++: 98, 14, 17...

    @property
    def path(self) -> str:
        return self.cxx or self.cc or ""

    @property
    def label(self) -> str:
        names = {"gcc": "g++", "clang": "clang++"} if self.cxx else {}
        return f"{names.get(self.family, self.family)} {self.version}"


class Toolkit(Struct, frozen=True):
    version: str  # major.minor
    nvcc: str
    root: str  # what CUDA_HOME would be
    architectures: tuple[str, ...] = ()  # oldest first: 75, 80, 90, 90a, 100...
    newest_gcc: int | None = None
    newest_clang: int | None = None
    standards: tuple[str, ...] = ()
    cub: str | None = None
    include_folders: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"CUDA {self.version}"


class Tool(Struct, frozen=True):
    """A program, or a library and the header that gave its version."""

    name: str  # cmake, make, ninja, ld, git; cuDNN, TensorRT, NCCL
    version: str
    path: str


class Framework(Struct, frozen=True):
    name: str  # torch or paddle
    version: str
    cuda: str | None  # None for a build without CUDA


class Python(Struct, frozen=True):
    version: str
    path: str
    frameworks: tuple[Framework, ...] = ()
    package_folders: tuple[str, ...] = ()  # also those that it borrows from another environment


class Limits(Struct, frozen=True):
    cpus: int | None = None
    memory: int | None = None  # bytes, under the cgroup's limit
    memory_available: int | None = None
    disk_free: int | None = None  # where the build folder is
    inodes_free: int | None = None
    temporary_free: int | None = None  # where compilers keep their intermediate files
    open_files: int | None = None
    open_files_ceiling: int | None = None  # how far `ulimit -n` can raise it
    address_space: int | None = None  # bytes that `ulimit -v` allows a process, if it is set


class System(Struct, frozen=True):
    system: str = ""  # "Debian GNU/Linux 12 (bookworm)"
    distributions: tuple[str, ...] = ()  # ID and ID_LIKE of os-release
    processor: str = ""  # x86_64
    glibc: str | None = None
    container: str | None = None  # docker, podman, kubernetes...
    wsl: bool = False
    ssh: bool = False
    root: bool = False
    conda_prefix: str | None = None  # the active environment


class Submodule(Struct, frozen=True):
    path: str  # from the top of the checkout
    state: SubmoduleState
    pinned: str  # the commit that its parent records
    commit: str | None = None  # the commit that it is at
    name: str = ""
    parent: str = ""  # the path of the submodule that holds it, if any
    url: str = ""  # without credentials
    optional: bool = False  # git is told to skip it
    git_folder: str = ""  # where its repository is, or will be
    locks: tuple[str, ...] = ()  # lock files in that folder
    own_commits: bool = False  # it is past its pin by commits that no remote has
    needed: bool | None = None  # by this build; looked into only for one that is not ok

    @property
    def broken(self) -> bool:
        return self.state not in ("ok", "copied")

    @property
    def is_in_the_way(self) -> bool:
        """Whether it may stop the build. The user's own commits are there on purpose."""
        is_skipped = self.optional and self.needed is None and self.state != "emptied"
        return self.broken and self.needed is not False and not (is_skipped or self.own_commits)

    @property
    def trouble(self) -> str:
        """Words to follow its path."""
        at = f"{(self.commit or '')[:8]}, not at {self.pinned[:8]}"
        words = {
            "ok": "is checked out",
            "never-fetched": "was never fetched",
            "emptied": "has lost its files, as after an interrupted clone",
            "wrong-commit": f"is at {'your own commit ' if self.own_commits else ''}{at}",
            "copied": "holds files but no checkout",
        }
        return words[self.state] + (", and git has left a lock in it" if self.locks else "")


class Checkout(Struct, frozen=True):
    root: str
    commit: str | None = None
    is_repository: bool = True  # False for an archive that only lists submodules
    shallow: bool = False
    has_tags: bool = False
    skips_tags: bool = False  # cloned with --no-tags
    remote: str | None = None  # the name of the one that tags would come from
    nearest_tag: str | None = None  # looked for only if the version comes from tags
    version_from_tags: str | None = None  # the build file that runs `git describe`
    tags_optional: bool = False  # it falls back on the commit's hash
    fetches_submodules: bool = False  # the build runs `git submodule update` itself
    is_being_updated: bool = False  # git is fetching them now, so their states will not last
    submodules: tuple[Submodule, ...] = ()


class GpuProcess(Struct, frozen=True):
    pid: int
    name: str | None = None
    memory: int | None = None


class Gpu(Struct, frozen=True):
    index: int
    name: str | None = None
    uuid: str | None = None
    capability: int | None = None  # 86 for 8.6, as nvcc writes it
    visible: bool | None = True  # under CUDA_VISIBLE_DEVICES
    memory_used: int | None = None  # bytes
    memory_total: int | None = None
    load: int | None = None  # percent
    temperature: int | None = None  # Celsius
    power: float | None = None  # watts
    power_limit: float | None = None
    processes: tuple[GpuProcess, ...] | None = None
    load_history: tuple[int, ...] = ()  # percent, oldest first
    memory_history: tuple[int, ...] = ()  # percent, oldest first
    mig: bool = False
    problem: str | None = None  # why this GPU cannot be read


class GpuReport(Struct, frozen=True):
    gpus: tuple[Gpu, ...] = ()
    driver: str | None = None
    driver_cuda: str | None = None  # the newest CUDA that the driver runs in full
    visible_devices: str | None = None  # CUDA_VISIBLE_DEVICES, if set
    problem: str | None = None  # in plain words, why there is no GPU to show
    faulty: bool = False  # the problem is a fault, not merely a machine without a GPU

    @property
    def all_are_hidden(self) -> bool:
        """By CUDA_VISIBLE_DEVICES."""
        return bool(self.gpus) and all(gpu.visible is False for gpu in self.gpus)

    @property
    def capabilities(self) -> tuple[int, ...]:
        """The compute capabilities of the GPUs that CUDA programs will see."""
        usable = (gpu for gpu in self.gpus if gpu.visible is not False)
        return tuple(sorted({gpu.capability for gpu in usable if gpu.capability}))


class Toolchain(Struct, frozen=True):
    """What this build uses: by its build folder if configured, else by what it would find."""

    system: str = ""  # cmake, make, meson...
    configured: bool = False
    generator: str | None = None
    build_type: str | None = None
    cc: Compiler | None = None
    cxx: Compiler | None = None
    cuda: bool = False  # whether the build compiles CUDA at all
    toolkit: Toolkit | None = None  # None unless it does
    cuda_host: Compiler | None = None
    host_check_waived: bool = False  # by -allow-unsupported-compiler
    architectures: tuple[str, ...] = ()  # as architectures.parse takes them
    standard: int | None = None  # of C++
    standard_is_optional: bool = False  # CMake will settle for an older one
    standard_flags: tuple[tuple[Compiler, str], ...] = ()  # what follows -std=, as it is written
    cuda_standard: int | None = None
    cmake: Tool | None = None
    cmake_minimum: str | None = None
    dropped_by_cmake_4: str | None = None  # where the project asks for what CMake 4 refuses
    needs_cmake_3: bool = False  # CMAKE_POLICY_VERSION_MINIMUM does not bring that back
    builder: Tool | None = None  # make or ninja
    linker: Tool | None = None
    framework: Framework | None = None  # the torch or paddle that it extends
    jobs: int | None = None
    missing: tuple[tuple[str, str], ...] = ()  # (role, program): named, but not there


class FailedProbe(Struct, frozen=True):
    subject: str
    tried: str
    outcome: str


class Facts(Struct, frozen=True):
    compilers: tuple[Compiler, ...] = ()  # system ones first
    toolkits: tuple[Toolkit, ...] = ()
    libraries: tuple[Tool, ...] = ()
    tools: tuple[Tool, ...] = ()  # every CMake found; of the others, the first on PATH
    python: Python | None = None
    limits: Limits = Limits()
    session: System = System()
    checkout: Checkout | None = None
    gpus: GpuReport = GpuReport()
    used: Toolchain = Toolchain()
    failed_probes: tuple[FailedProbe, ...] = ()

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), None)
