"""Says which programs are compilers, and reads and edits their command lines."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..base.files import read_text
from ..base.paths import COMPILED_SUFFIXES, CXX_SUFFIXES, file_stem, suffix_pattern
from .architectures import in_flags

Language = Literal["c", "cxx", "cuda"]
LANGUAGES: tuple[Language, ...] = ("c", "cxx", "cuda")

LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
# The C driver of each family of host compilers, and the C++ driver that is installed beside it.
CXX_DRIVERS = {
    "gcc": "g++",
    "clang": "clang++",
    "cc": "c++",
    "icx": "icpx",
    "icc": "icpc",
    "nvc": "nvc++",
}
_DRIVERS = {
    "c": f"{' '.join(CXX_DRIVERS)} mpicc mpiicc mpiicx mpigcc amdclang armclang emcc pgcc xlc cl",
    "cxx": f"{' '.join(CXX_DRIVERS.values())} CC mpicxx mpic++ mpiCC mpiicpc mpiicpx mpigxx dpcpp "
    "amdclang++ armclang++ em++ pgc++ xlc++ xlC",
    "cuda": "nvcc",
    "hip": "hipcc",
    "fortran": "gfortran g77 f77 f95 flang flang-new amdflang ifort ifx nvfortran pgf90 ftn "
    "mpif77 mpif90 mpifort mpiifort mpiifx",
}
_LANGUAGE_OF = {name: language for language, names in _DRIVERS.items() for name in names.split()}
# Patterns without groups, for those who look for a compiler in a line of text.
DRIVER_NAME = f"(?:{'|'.join(map(re.escape, sorted(_LANGUAGE_OF, key=len, reverse=True)))})"
# g++-12, gcc44, gcc-mp-13, mpicxx.openmpi, gcc.exe; but cc1 is a part of gcc.
DRIVER_SUFFIX = (
    r"(?:(?!1\b)(?:-mp-|-)?\d[\d.]*)?(?:-posix|-win32)?(?:\.(?:exe|real|bin|openmpi|mpich))?"
)
COMPILER_NAME = rf"(?:(.+)-)??({DRIVER_NAME})({DRIVER_SUFFIX})"

_SOURCE = rf"[^-@].*{suffix_pattern(*COMPILED_SUFFIXES)}"
_STANDARD = ("-std", "--std")
_HOST = ("-ccbin", "--compiler-bindir")
_OUTPUT = ("-o", "--output-file")
_DEPENDENCY_OUTPUT = ("-MF", "-MT", "-MQ")
_ARCHITECTURE = (
    "-gencode",
    "--generate-code",
    "-arch",
    "--gpu-architecture",
    "-code",
    "--gpu-code",
)
# The word after one of these is its value, however much it looks like a source or an option.
_VALUED = frozenset(
    (
        *(*_STANDARD, *_HOST, *_OUTPUT, *_DEPENDENCY_OUTPUT, *_ARCHITECTURE),
        *("-x", "-include", "-imacros", "-isystem", "-I", "-D", "-U", "-L", "-t", "--threads"),
        *("-Xcompiler", "--compiler-options", "-Xlinker", "-Xclang", "-Xptxas", "-Xassembler"),
    )
)
_STOPS_BEFORE_LINKING = frozenset(
    {"-c", "--compile", "-dc", "--device-c", "-dw", "-E", "-S", "-ptx", "--ptx", "-cubin"}
    | {"--cubin", "-fatbin", "--fatbin", "-fsyntax-only", "-M", "-MM"}
)


class CompilerName(NamedTuple):
    """The parts of a name such as aarch64-linux-gnu-g++-12."""

    target: str  # aarch64-linux-gnu
    driver: str  # g++
    suffix: str  # -12

    @property
    def language(self) -> str:
        """The driver's own: c, cxx, cuda, hip or fortran."""
        return _LANGUAGE_OF[self.driver]


def compiler_name(program: str) -> CompilerName | None:
    """The parts of a program's name, or None if it is not a compiler driver."""
    found = re.fullmatch(COMPILER_NAME, os.path.basename(program))
    return CompilerName(found[1] or "", found[2], found[3]) if found else None


def is_compiler(program: str) -> bool:
    return compiler_name(program) is not None


def is_launcher(program: str) -> bool:
    return os.path.basename(program) in LAUNCHERS


def foreign_target(compiler: str) -> str:
    """The `arm-none-eabi` of arm-none-eabi-gcc. Empty if it builds for this machine."""
    name = compiler_name(compiler)
    native = rf"{os.uname().machine}-(\w+-)?(linux(-gnu)?|apple-darwin.*)"
    return name.target if name and not re.fullmatch(native, name.target) else ""


class _Argument(NamedTuple):
    name: str  # "" for an operand
    value: str
    words: tuple[str, ...]


class CompileCommand(NamedTuple):
    """One call of a compiler driver, which compiles or links. `words[0]` is the driver."""

    words: tuple[str, ...]
    cwd: str = ""
    variables: tuple[tuple[str, str], ...] = ()  # those that the build sets for it
    launchers: tuple[str, ...] = ()  # what stood before the driver, such as ccache

    @classmethod
    def read(
        cls, words: Sequence[str], cwd: str = "", variables: tuple[tuple[str, str], ...] = ()
    ) -> "CompileCommand | None":
        """The command, or None unless the words call a compiler, directly or through launchers."""
        start = next((at for at, word in enumerate(words) if not is_launcher(word)), None)
        if start is None or not is_compiler(words[start]):
            return None
        return cls(tuple(words[start:]), cwd, variables, tuple(words[:start]))

    @classmethod
    def of_flags(cls, flags: str) -> "CompileCommand":
        """A command made of a list of flags, such as CXXFLAGS or a line of a build script."""
        return cls(("", *re.findall(r"""[^\s"';]+""", flags)))

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def driver_language(self) -> str:
        name = compiler_name(self.program)
        return name.language if name else ""

    @property
    def is_nvcc(self) -> bool:
        return self.driver_language == "cuda"

    @property
    def links(self) -> bool:
        return _STOPS_BEFORE_LINKING.isdisjoint(self.words)

    @property
    def language(self) -> Language:
        if self.is_nvcc:
            return "cuda"
        if (stated := self.value("-x")) in ("c", "c++"):
            return "c" if stated == "c" else "cxx"
        is_cxx = self.driver_language in ("cxx", "hip") or self.source.endswith(CXX_SUFFIXES)
        return "cxx" if is_cxx else "c"

    @property
    def source(self) -> str:
        """The first source file; empty for a link of objects."""
        return next((word for word in self.values("") if re.fullmatch(_SOURCE, word)), "")

    @property
    def output(self) -> str:
        """The file that it makes; empty if it neither names one nor compiles a source."""
        stem = file_stem(self.source)
        return self.value(*_OUTPUT) or (f"{stem}.o" if stem and "-c" in self.words else "")

    @property
    def flags(self) -> tuple[str, ...]:
        """The arguments, without those that name this job's own source and outputs."""
        return tuple(
            word
            for name, value, words in self._arguments()
            if name not in _OUTPUT + _DEPENDENCY_OUTPUT
            and (name or not re.fullmatch(_SOURCE, value))
            for word in words
        )

    @property
    def standards(self) -> list[str]:
        """The value of every -std, such as gnu++17 or c11."""
        return [v for v in self.values(*_STANDARD) if re.fullmatch(r"[a-z][\w+:]*\d\w*", v)]

    @property
    def standard(self) -> str | None:
        """The -std that counts, which is the last."""
        return next(reversed(self.standards), None)

    @property
    def host_compiler(self) -> str | None:
        """The program or folder that nvcc is given with -ccbin."""
        return self.value(*_HOST)

    @property
    def architectures(self) -> tuple[str, ...]:
        """The GPU architectures, spelt as CMake does."""
        return in_flags(" ".join(self.words[1:]))

    def values(self, *names: str) -> list[str]:
        """The values of these options; the name "" gives the operands."""
        return [argument.value for argument in self._arguments() if argument.name in names]

    def value(self, *names: str) -> str | None:
        return next(reversed(self.values(*names)), None)

    @property
    def include_folders(self) -> list[str]:
        """Those that -I names, with or without a space."""
        options = (each for each in self._arguments() if each.name.startswith("-I"))
        return [each.value if each.name == "-I" else each.words[0][2:] for each in options]

    def adding(self, *words: str) -> "CompileCommand":
        return self._replace(words=(*self.words, *words))

    def without(self, *names: str) -> "CompileCommand":
        kept = (w for each in self._arguments() if each.name not in names for w in each.words)
        return self._replace(words=(self.program, *kept))

    def run_by(self, program: str) -> "CompileCommand":
        return self._replace(words=(program, *self.words[1:]))

    def with_standard(self, standard: str) -> "CompileCommand":
        return self.without(*_STANDARD).adding(f"-std={standard}")

    def with_host_compiler(self, host: str) -> "CompileCommand":
        return self.without(*_HOST).adding("-ccbin", host)

    def without_architectures(self) -> "CompileCommand":
        return self.without(*_ARCHITECTURE)

    def written_out(self) -> "CompileCommand":
        """The command with its response files written out, where they can be read."""
        words: list[str] = []
        for word in self.words:
            if words[-1:] in (["--options-file"], ["-optf"]):
                words[-1:] = self._response_file(word) or [words[-1], word]
            else:
                words += (word.startswith("@") and self._response_file(word[1:])) or [word]
        return self._replace(words=tuple(words))

    def _response_file(self, name: str) -> list[str]:
        import shlex

        try:
            return shlex.split(read_text(self.cwd, name))
        except ValueError:
            return []

    def _arguments(self) -> Iterator[_Argument]:
        rest = iter(self.words[1:])
        for word in rest:
            if word in _VALUED and (value := next(rest, None)) is not None:
                yield _Argument(word, value, (word, value))
            elif not word.startswith("-"):
                yield _Argument("", word, (word,))
            elif word.startswith("-o") and word.endswith(".o"):  # not nvcc's -odir or -optf
                yield _Argument("-o", word[2:], (word,))
            else:
                name, _, value = word.partition("=")
                yield _Argument(name, value, (word,))
