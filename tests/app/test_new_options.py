"""An option that is given to a profile's build ends up in the program."""

import pytest

from support.fixing import Project, cmake_lists
from support.tools import program

SOURCE = "int main(void) {\n#ifdef X\nreturn 0;\n#endif\nreturn 7;\n}\n"
AUTOTOOLS = {
    "configure.ac": "AC_INIT([a],[1])\nAC_ARG_ENABLE([x],[],[test $enableval = no || X=-DX])\n"
    "AC_SUBST([X])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.in": "CFLAGS = @X@\na: a.o\n",
}
BY_HAND = {
    "configure": '#!/bin/sh\ncase "$*" in *enable-x) X=-DX;; esac\necho CFLAGS=$X > config.mk\n',
    "Makefile": "include config.mk\na: a.o\n",
}


@pytest.mark.parametrize(
    ("files", "on", "off"),
    [
        ({"Makefile": "a: a.o\n"}, ["-D", "CFLAGS=-DX -DAPI_TOKEN=s3cretValue77"], []),
        (AUTOTOOLS, ["--configure=-q --enable-x"], ["--configure=--disable-x"]),
        (BY_HAND, ["--configure=--enable-x"], ["--configure=--disable-x"]),
    ],
    ids=["make", "autoconf", "by hand"],
)
def test_only_a_changed_option_has_everything_made_again(tmp_path, files, on, off):
    project = Project(tmp_path, {"a.c": SOURCE, **files})
    if "configure" in files:
        (tmp_path / "configure").chmod(0o755)
    elif "configure.ac" in files:
        project.shell(program("autoconf"))

    def built(options):
        project.passes("--plain", *options)
        made = next(path for path in (tmp_path / "a", tmp_path / "build/a") if path.exists())
        return project.shell(made, check=False).returncode, made.stat().st_mtime_ns

    assert built([])[0] == 7
    first = built(on)
    assert first[0] == 0 and built(on) == first
    assert built(off)[0] == 7


def test_another_compiler_costs_cmake_none_of_its_options(tmp_path):
    script = cmake_lists("add_executable(a a.c)", "C")
    project = Project(tmp_path / "x", {"a.c": SOURCE, "CMakeLists.txt": script})
    other = tmp_path / "other-cc"
    other.write_text('#!/bin/sh\nexec cc -DX "$@"\n')
    other.chmod(0o755)
    project.passes("--plain", "-DEARLIER=1")
    project.passes("--plain", "-DNOW=2", f"-DCMAKE_C_COMPILER={other}")
    assert (project.cache()["EARLIER"], project.cache()["NOW"]) == ("1", "2")
    assert project.shell("build/a", check=False).returncode == 0

    (project.folder / "build/CMakeCache.txt").unlink()
    project.passes("--plain")
    assert "EARLIER" not in project.cache()
