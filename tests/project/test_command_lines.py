"""What a command line alone says: where it builds, with how many jobs, and how to change that."""

import json
import os
import random
import shlex
import subprocess
import sys

import pytest

from buildmedic.core.command.amend import amend
from buildmedic.core.command.calls import calls, rewrite
from buildmedic.core.command.folder import build_folder
from buildmedic.core.project.systems.locate import serial_steps
from buildmedic.core.runs.request import Step
from support.projects import write_files
from support.systems import build_of

PRESETS = {
    "version": 6,
    "include": ["cmake/base.json"],
    "configurePresets": [{"name": "debug", "inherits": "base"}],
    "buildPresets": [{"name": "quick", "configurePreset": "debug"}],
    "workflowPresets": [{"name": "all", "steps": [{"type": "configure", "name": "debug"}]}],
}
BASE = {"configurePresets": [{"name": "base", "binaryDir": "${sourceDir}/out/${presetName}"}]}


@pytest.mark.parametrize(
    ("command", "folder", "system"),
    [
        ("make -j8", ".", "make"),
        ("gmake -skC a --directory=b all", "a/b", "make"),
        ("make -f sub/Makefile -I inc", ".", "make"),
        ("ninja -Cout -j 4", "out", "ninja"),
        ("cmake --build b -- -C x", "b", "cmake"),
        ("cmake -S src -B b -DX=1", "b", "cmake"),
        ("cmake -G Ninja ..", ".", "cmake"),
        ("cmake --preset debug", "out/debug", "cmake"),
        ("cmake --preset=debug -B elsewhere", "elsewhere", "cmake"),
        ("cmake --build --preset quick", "out/debug", "cmake"),
        ("cmake --build --preset=quick -j2", "out/debug", "cmake"),
        ("cmake --workflow --preset all", "out/debug", "cmake"),
        ("ctest --test-dir b", "b", "cmake"),
        ("meson setup --buildtype release b", "b", "meson"),
        ("meson setup . b", "b", "meson"),
        ("meson compile -C b", "b", "meson"),
        ("env -u A X=1 nice -n 5 timeout 1h make -C b", "b", "make"),
        ("env -C b make", "b", "make"),
        ("sh -c 'mkdir -p b && cd b && cmake .. && make -j$(nproc) 2>&1 | tee log'", "b", "cmake"),
        ("bash -ec '(cd a; ls); make -C \"b c\"'", "b c", "make"),
        ("sh -c './configure && make'", ".", "autotools"),
        ("sh -c 'make -C lib && make -j2'", ".", "make"),
        ("sh -c 'make -C lib && make -C app'", "lib", "make"),
        ("python3 -m pip install -v -e './package[extra]'", "package", "python"),
        ("uv build package/", "package", "python"),
        ("python package/setup.py build", "package", "python"),
        ("pip install requests", ".", "python"),
        ("ccache-stats", ".", "unknown"),
        ("nvcc -c a.cu", ".", "compiler"),
        ("sh -c 'cd $WHERE && make -C b'", ".", "unknown"),
        ("sh -c 'for d in a b; do make -C $d; done'", ".", "unknown"),
        ("./build.sh -C b", ".", "unknown"),
    ],
)
def test_folder_and_system(tmp_path, command, folder, system):
    files = {"CMakePresets.json": json.dumps(PRESETS), "cmake/base.json": json.dumps(BASE)}
    write_files(tmp_path, {**files, "meson.build": "", "package/setup.py": ""})
    assert build_folder(shlex.split(command), str(tmp_path)) == str(tmp_path / folder)
    assert build_of(*shlex.split(command), cwd=tmp_path).system == system


@pytest.mark.parametrize(
    ("command", "jobs", "rewritten"),
    [
        ("make", 1, "make -j3"),
        ("make -j", 0, "make -j3"),
        ("make -j all", 0, "make all -j3"),
        ("make -kj 8 all", 8, "make -k all -j3"),
        ("make -j2 --jobs=16", 16, "make -j3"),
        ("ninja -j 6 -k 0", 6, "ninja -k 0 -j3"),
        ("cmake --build b --parallel 8 -t x", 8, "cmake --build b -t x -j3"),
        ("cmake --build b -- -j8 V=1", 8, "cmake --build b -- V=1 -j3"),
        ("meson compile -j 5", 5, "meson compile -j3"),
        ("python setup.py build -j4 install", 4, "python setup.py build -j 3 install"),
        ("env MAX_JOBS=9 pip install .", 9, "env MAX_JOBS=3 pip install ."),
        ("env MAKEFLAGS='-k -j9' make", 9, "env MAKEFLAGS='-k -j3' make -j3"),
        (
            "sh -c 'make -j $(nproc) >log V=\"$V\" && make -j8 install'",
            None,
            "sh -c 'make V=\"$V\" -j3 >log  && make install -j3'",
        ),
    ],
)
def test_jobs(tmp_path, command, jobs, rewritten):
    build = build_of(*shlex.split(command), cwd=tmp_path)
    assert build.jobs() == jobs
    assert list(build.with_jobs(3).command) == shlex.split(rewritten)


def test_an_unknown_command_claims_nothing(tmp_path):
    build = build_of("./build.sh", "-j8", cwd=tmp_path)
    assert (build.jobs(), build.inputs(), build.serial_order()) == (None, None, ())
    assert build.job_command("a.o") is None
    assert build.set_compilers("gcc", "g++") is None
    assert not build.configuration().configured


def test_a_script_is_made_serial_through_its_environment(tmp_path):
    (step,) = serial_steps([Step("build", ("./build.sh",), str(tmp_path))], {"MAKEFLAGS": "-j8 -s"})
    assert step.command == ("./build.sh",)
    assert dict(step.variables)["MAKEFLAGS"] == "-s -j1"
    assert dict(step.variables)["CMAKE_BUILD_PARALLEL_LEVEL"] == "1"


def test_a_change_beats_what_the_command_says(tmp_path):
    script = "export CXX=old; cmake -D CMAKE_CXX_COMPILER:PATH=old .. && make; echo done"
    step = Step("build", ("sh", "-c", script), str(tmp_path))
    changed = amend(step, [("CXX", "new c++")], ["V=1"], [("CMAKE_CXX_COMPILER", "new")])
    configure, make, echo = calls(changed.command, step.cwd)
    assert configure.arguments == ("..", "-DCMAKE_CXX_COMPILER=new")
    assert (make.arguments, make.variables) == (("V=1",), (("CXX", "new c++"),))
    assert echo.arguments == ("done",)


@pytest.mark.parametrize("cache", ["-C", "--config-cache", "--cache-file=a", "--cache-file a"])
def test_configure_is_given_new_flags_without_its_cache(cache):
    step = Step("build", ("sh", "-c", f"./configure {cache} && make"), "/")
    assert amend(step, arguments=["V=1"]).command[2] == f"./configure {cache} && make V=1"
    twice = amend(amend(step, entries=[("CFLAGS", "-O1")]), entries=[("LIBS", "-lm")])
    added = "CFLAGS=-O1 --cache-file=/dev/null LIBS=-lm"
    assert twice.command[2] == f"./configure {cache} {added} && make"


def test_added_words_reach_the_program_as_text(tmp_path):
    make = write_files(tmp_path, {"make": '#!/bin/sh\nprintf "%s\\0" "$@"\n'}) / "make"
    make.chmod(0o755)
    words = ["A=$(touch x); 'b' \"c\"", "`id` && *", "~", "a\nb"]
    step = amend(Step("build", ("sh", "-c", "./make 2>&1"), str(tmp_path)), arguments=words)
    printed = subprocess.run(step.command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert printed.split("\0")[:-1] == words


@pytest.mark.parametrize(
    "script",
    [
        'show -DX="$TWO -O1" -DY=$UNSET -B ~/b "${HOME}"/c --prefix=$(pwd)/d',
        'B=out; export A=$TWO:$B; (B=inner); show $B "$A" \'$B\' "$B"\\$B',
        r"""show "\$ORIGIN/\\a\b\"" 'it'\''s' a\ b""",
    ],
)
def test_a_script_s_words_are_read_as_the_shell_reads_them(tmp_path, monkeypatch, script):
    monkeypatch.setenv("TWO", "-a -b")
    shown = ("sh", "-c", f'show() {{ printf "%s\\0" "$@"; }}; {script}')
    printed = subprocess.check_output(shown, cwd=tmp_path, text=True).split("\0")[:-1]
    (call,) = calls(("sh", "-c", script), str(tmp_path))
    assert list(call.arguments) == printed


def test_variables_stay_as_typed_and_only_a_shell_knows_the_rest(monkeypatch):
    monkeypatch.setenv("TWO", "-a -b")
    script = "N=$(nproc); PATH=~/bin:$PATH make -j$N $TWO $UNSET"
    step = amend(Step("build", ("sh", "-c", script), "/"), arguments=["V=1"])
    assert step.command[2] == f"{script} V=1"
    (make,) = calls(step.command, "/")
    assert make.arguments == ("-j$N", "$TWO", "$UNSET", "V=1")
    assert make.variables == (("PATH", os.path.expandvars("$HOME/bin:$PATH")),)


def test_any_script_is_read_without_error_and_left_as_typed():
    pieces = [*" \n;&|()<>'\"`$\\#*=", "make ", "cd ", "-j", "env ", "$(", "a", "sh -c ", "meson "]
    generator = random.Random(1)
    for _ in range(3000):
        command = ("sh", "-c", "".join(generator.choices(pieces, k=generator.randrange(14))))
        assert rewrite(command, "/", lambda call: call) == command
        assert build_folder(command, "/").startswith("/")


def test_finding_the_folder_imports_nothing_slow():
    code = (
        "import sys, buildmedic.core.command.folder as f, buildmedic.core.project.root as r;"
        "r.project_root(f.build_folder(['make'], '/')); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "tomli", "subprocess", "shlex"}.intersection(loaded)
