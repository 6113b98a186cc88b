"""The steps that bare `buildmedic` chooses."""

import json
import os
import shutil

import pytest

from buildmedic.core.base import limits
from buildmedic.core.base.errors import UserError
from buildmedic.core.command.calls import Call
from buildmedic.core.command.presets import Presets
from buildmedic.core.project.pipeline import pipeline
from buildmedic.core.project.recognise import recognise
from buildmedic.core.project.root import project_root
from buildmedic.core.project.systems.cmake.commands import for_version
from support.projects import write_files
from support.systems import (
    CMAKE_PROJECT,
    MESON_PROJECT,
    build_of,
    configure,
    run,
    run_step,
    snapshot,
)


def planned(cwd, **asked):
    root = project_root(str(cwd))
    return pipeline(recognise(root, cwd=str(cwd)), root, str(cwd), os.environ, **asked)


def built(cwd, **asked):
    """The names of the steps, after running them."""
    steps = planned(cwd, **asked).steps
    for step in steps:
        run_step(step)
    return [step.name for step in steps]


@pytest.mark.parametrize(
    ("files", "definition"), [(CMAKE_PROJECT, "WITH_EXTRA=ON"), (MESON_PROJECT, "werror=true")]
)
def test_it_configures_only_when_needed(tmp_path, files, definition):
    write_files(tmp_path, files)
    before = snapshot(tmp_path)
    assert planned(tmp_path).build_folder == str(tmp_path / "build")
    assert snapshot(tmp_path) == before
    assert built(tmp_path / "lib") == ["configure", "build"]
    assert built(tmp_path / "build") == ["build"]
    (tmp_path / "buildmedic.toml").write_text(f'[profile]\noptions = ["-D{definition}"]\n')
    assert built(tmp_path) == ["configure", "build"]
    assert built(tmp_path) == ["build"]
    assert planned(tmp_path, configure=["-DX=1"]).steps[0].command[-1] == "-DX=1"


def test_it_reuses_the_users_folder(tmp_path):
    source = write_files(tmp_path / "source", CMAKE_PROJECT | MESON_PROJECT)
    beside = configure(source, "ninja", folder="../source-build").resolve()
    assert planned(source).build_folder == str(beside)
    run("meson", "setup", "out", cwd=source)
    assert planned(source / "out").profile == "meson"
    assert planned(beside / "lib").build_folder == str(beside)
    assert built(beside) == ["build"]


def test_it_leaves_a_build_folder_of_sources_alone(tmp_path):
    write_files(tmp_path, {**CMAKE_PROJECT, "build/README": "scripts"})
    assert planned(tmp_path).build_folder == str(tmp_path / "build-cmake")
    (tmp_path / "mybuild").mkdir()
    assert planned(tmp_path / "mybuild").build_folder == str(tmp_path / "mybuild")


def test_a_project_below_the_root(tmp_path):
    write_files(tmp_path, {".git/HEAD": ""})
    source = write_files(tmp_path / "native", CMAKE_PROJECT)
    assert planned(source / "lib").build_folder == str(source / "build")
    write_files(tmp_path, {"Makefile": "all:\n"})
    assert planned(source / "lib").profile == "cmake"
    folder = configure(source, "make", folder="../out").resolve()
    assert (planned(tmp_path).profile, planned(folder).profile) == ("make", "cmake")
    assert planned(folder).build_folder == str(folder)


def test_presets(tmp_path):
    base = {"name": "base", "hidden": True, "binaryDir": "out/${presetName}"}
    base |= {"environment": {"MARK": "${presetName}"}, "cacheVariables": {"WITH_EXTRA": True}}
    windows = {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"}
    presets = [base, {"name": "linux", "inherits": "base"}]
    presets.append({"name": "msvc", "inherits": "base", "condition": windows})
    text = json.dumps({"version": 3, "configurePresets": presets})
    write_files(tmp_path, {**CMAKE_PROJECT, "CMakePresets.json": text})
    assert built(tmp_path) == ["configure", "build"]
    assert build_of("make", cwd=tmp_path / "out/linux").entries()["WITH_EXTRA"] == "TRUE"
    assert planned(tmp_path).steps[0].variables == (("MARK", "linux"),)
    with pytest.raises(UserError, match="did you mean 'linux'"):
        planned(tmp_path, configure=["--preset", "linx"])


def test_a_configure_script_keeps_its_options(tmp_path):
    status = "ac_cs_config='--prefix=/opt '\\''CFLAGS=-O1 -g'\\'''\nac_cs_version=\n"
    write_files(tmp_path, {"configure": "#!", "config.log": "", "config.status": status})
    assert [step.name for step in planned(tmp_path).steps] == ["build"]
    command = planned(tmp_path, configure=["--enable-x", "-DCC=gcc"]).steps[0].command
    assert command[1:] == ("--prefix=/opt", "CFLAGS=-O1 -g", "--enable-x", "CC=gcc")


def test_definitions_take_the_form_that_the_system_reads(tmp_path):
    write_files(tmp_path, {"a/Makefile": "all:\n", "b/setup.py": "#"})
    assert planned(tmp_path / "a", configure=["-DV=1"]).steps[0].command[-1] == "V=1"
    variables = dict(planned(tmp_path / "b", configure=["-DUSE_CUDA=0"]).steps[0].variables)
    assert (variables["USE_CUDA"], variables["CMAKE_ARGS"]) == ("0", "-DUSE_CUDA=0")


def test_later_steps(tmp_path):
    write_files(tmp_path, CMAKE_PROJECT)
    steps = planned(tmp_path, steps=["test=-R 'a b'", "install"], then=["ls | wc"]).steps
    assert [step.name for step in steps] == ["configure", "build", "install", "test", "then"]
    assert steps[3].command[-2:] == ("-R", "a b")
    with pytest.raises(UserError, match="no step 'tests'; did you mean 'test'"):
        planned(tmp_path, steps=["tests"])
    with pytest.raises(UserError, match="no closing quotation"):
        planned(tmp_path, steps=["test='"])


def test_jobs_come_from_cores_and_memory(tmp_path, monkeypatch):
    write_files(tmp_path, {"Makefile": "all:\n"})
    monkeypatch.setattr(limits, "cpus", lambda: 16)
    for gigabytes, expected in [(64, "-j16"), (5.5, "-j5"), (0.1, "-j1")]:
        assert planned(tmp_path, max_memory=int(gigabytes * 2**30)).steps[0].command[1] == expected
    monkeypatch.setenv("MAX_JOBS", "3")
    assert planned(tmp_path).steps[0].command[1] == "-j3"


def test_nothing_to_build_and_misspelt_placeholders(tmp_path):
    with pytest.raises(UserError, match="name the build command"):
        planned(tmp_path)
    text = '[[profile.steps]]\nname = "x"\ncommand = ["awk", "{print}", "{sorce}"]\n'
    (tmp_path / "buildmedic.toml").write_text(text)
    with pytest.raises(UserError, match=r"unknown placeholder \{sorce\}; did you mean \{source\}"):
        planned(tmp_path)


def test_a_copied_cmake_project_does_not_build_the_original(tmp_path):
    original, copy = write_files(tmp_path / "p", CMAKE_PROJECT), tmp_path / "q"
    configure(original, "make")
    shutil.copytree(original, copy)
    assert build_of("make", "-C", "build", cwd=copy).original_source() == str(original)
    assert build_of("make", "-C", "build", cwd=original).original_source() is None
    assert "is different than the directory" in run_step(planned(copy).steps[0], check=False)


def test_a_copied_meson_project_builds_its_own_sources(tmp_path):
    original, copy = write_files(tmp_path / "p", MESON_PROJECT), tmp_path / "q"
    run_step(planned(original).steps[0])
    shutil.copytree(original, copy)
    before = snapshot(original)
    (copy / "main.c").write_text("#error of the copy\n")
    assert "of the copy" in "".join(run_step(step, check=False) for step in planned(copy).steps)
    assert snapshot(original) == before


def test_a_copied_autotools_folder_is_refused(tmp_path):
    status = f"ac_pwd='{tmp_path}/p/build'\nsrcdir='{tmp_path}/p'\n"
    files = {"configure": "#!", "build/config.log": "", "build/config.status": status}
    shutil.copytree(write_files(tmp_path / "p", files), tmp_path / "q")
    with pytest.raises(UserError, match=f"still builds the sources in {tmp_path}/p;"):
        planned(tmp_path / "q")


def test_a_generator_with_several_build_types_is_told_the_presets(tmp_path):
    own = {"name": "own", "generator": "Ninja Multi-Config", "binaryDir": "out"}
    own["environment"] = {"PATH": "/first:$penv{PATH}"}
    presets = {
        "version": 3,
        "configurePresets": [own, {"name": "windows", "generator": "Visual Studio 17 2022"}],
        "buildPresets": [{"name": "b", "configurePreset": "own", "configuration": "Release"}],
    }
    text = json.dumps(presets)
    write_files(tmp_path, {**CMAKE_PROJECT, "CMakePresets.json": text})
    assert planned(tmp_path).steps[0].variables == ()  # CMake extends PATH by itself
    built(tmp_path, steps=["test=-R runs"])
    assert (tmp_path / "out/Release/app").exists()


def test_presets_with_comments_a_toolchain_file_and_conditions(tmp_path):
    text = """{ // CMake 3.25 takes comments
        "version": 3, "configurePresets": [
            {"name": "open", "hidden": true, "condition": null, "toolchainFile": "a//b.cmake"},
            {"name": "never", "hidden": true, "condition": false},
            {"name": "heir", "inherits": ["open", "never"]},
            {"name": "ide", "binaryDir": "$vendor{ide.out}"},
            {"name": "cross", "inherits": "open"}]}"""
    presets = Presets(str(write_files(tmp_path, {"CMakePresets.json": text})))
    (usable,) = presets.usable()
    assert presets.entries(usable) == {"CMAKE_TOOLCHAIN_FILE": f"{tmp_path}/a//b.cmake"}


@pytest.mark.parametrize(
    "wrong",
    [
        {"environment": {"JOBS": 4}},
        {"environment": None},
        {"inherits": None},
        {"inherits": [["base"]]},
        {"cacheVariables": ["A=1"]},
        {"condition": {"type": "matches", "string": "a", "regex": "*"}},
        {"condition": {"type": "equals", "lhs": 1, "rhs": 1}},
    ],
)
def test_a_preset_with_a_value_of_the_wrong_type_is_not_used(tmp_path, wrong):
    text = json.dumps({"version": 3, "configurePresets": [{"name": "default", **wrong}]})
    presets = Presets(str(write_files(tmp_path, {"CMakePresets.json": text})))
    assert not list(presets.usable())
    assert presets.faults or "condition" in wrong


def test_a_preset_that_this_cmake_cannot_use_is_not_imposed(tmp_path):
    text = json.dumps({"version": 999, "configurePresets": [{"name": "default"}]})
    write_files(tmp_path, {**CMAKE_PROJECT, "CMakePresets.json": text})
    assert "--preset" not in planned(tmp_path).steps[0].command


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("-S /s -B /b -DX=1", "-H/s -B/b -DX=1"),
        ("--build /b -j4 --target t", "--build /b --target t -- -j4"),
        ("--install /b", "--build /b --target install"),
    ],
)
def test_commands_for_cmake_3_10(new, old):
    call = Call("cmake", tuple(new.split()), "/")
    assert for_version(call, (3, 10)).arguments == tuple(old.split())
    assert for_version(call, (3, 15)) == call


def test_an_isolated_python_build_can_be_repeated(tmp_path):
    project = write_files(tmp_path / "p", {**CMAKE_PROJECT, "setup.py": ""})
    tools = tmp_path / "pip-build-env-abc"
    tools.mkdir()
    (tools / "ninja").symlink_to(shutil.which("ninja"))
    command = ("cmake", "-G", "Ninja", "-B", "build/temp.linux")
    run(*command, cwd=project, PATH=f"{tools}:{os.environ['PATH']}")
    shutil.rmtree(tools)
    assert "pip-build-env" in run(*command, cwd=project, check=False)
    profile = recognise(str(project), "python")
    prepare, _ = pipeline(profile, str(project), str(project), os.environ).steps
    run_step(prepare)
    run(*command, cwd=project)
    assert build_of("pip", "wheel", ".", cwd=project).preparing_step() is None
