"""CMake folders that were configured without us."""

import json
import shutil

import pytest

from buildmedic.core.project.requirements import Requirements
from buildmedic.core.project.systems.answers import Knob, Knobs, Setting
from support.projects import write_files
from support.systems import CMAKE_PROJECT, build_of, configure, run, run_step, snapshot
from support.tools import program, toolchain

OUTER = """
    cmake_minimum_required(VERSION 3.16)
    project(outer NONE)
    include(ExternalProject)
    ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner LOG_CONFIGURE ON
        BINARY_DIR "${CMAKE_BINARY_DIR}/third party/inner" INSTALL_COMMAND "")
    """


@pytest.fixture(params=["make", "ninja"])
def tool(request):
    return request.param


def test_every_question_from_inside_and_outside(tmp_path, tool):
    source = write_files(tmp_path / "my project", CMAKE_PROJECT)
    folder = configure(source, tool, "-DWITH_EXTRA=ON", "-DUNDECLARED=a;b")
    before = snapshot(source)
    for command, cwd in [
        ([tool], folder),
        (["env", "X=1", tool, "-C", "build"], source),
        (["cmake", "--build", folder], tmp_path),
        (["cmake", "-S", ".", "-B", "build"], source),
        (["sh", "-c", f"cmake .. && {tool}"], folder),
    ]:
        build = build_of(*command, cwd=cwd)
        used = build.configuration()
        assert (build.source_folder, build.build_folder) == (str(source), str(folder))
        assert used.c_compiler == shutil.which("cc")
        assert Requirements(build, {}).cmake_minimum() == "3.16"
        assert used.configured and not used.uses_cuda and not build.in_source
        assert {("WITH_EXTRA:BOOL", "ON"), ("UNDECLARED", "a;b")} <= set(used.options)
        assert build.inputs() is None  # no headers are known yet
        order = [job for job in build.serial_order() if not job.endswith("/depend")]
        assert order[-1] == "app" and len(order) == 4
    assert snapshot(source) == before

    (folder / "lib/CMakeFiles/part.dir").mkdir(parents=True, exist_ok=True)
    (folder / "CMakeFiles/app.dir").mkdir(exist_ok=True)
    for job in map(build.job_command, order):
        run(*job.command, cwd=job.cwd)
    assert build.job_command("app").command[0] == used.c_compiler
    run(folder / "app", cwd=folder)

    run(tool, cwd=folder)
    assert set(build_of(tool, cwd=folder).inputs()) == {str(source / n) for n in CMAKE_PROJECT}
    assert build_of(tool, "part", cwd=folder).serial_order()[-1] == "lib/libpart.a"
    assert (
        build_of("cmake", "--build", ".", "-t", "unbuilt", cwd=folder).serial_order()[-1]
        == "unbuilt"
    )


def test_make_in_a_subfolder_of_the_build(tmp_path):
    folder = configure(write_files(tmp_path, CMAKE_PROJECT), "make")
    build = build_of("make", cwd=folder / "lib")
    assert (build.build_folder, build.source_folder) == (str(folder), str(tmp_path))
    assert build.serial_order()[-1] == "lib/libpart.a"


def test_a_project_reached_through_a_symbolic_link(tmp_path):
    lists = CMAKE_PROJECT["CMakeLists.txt"] + "configure_file(main.c copy.c)\n"
    lists += "add_library(copy ${CMAKE_BINARY_DIR}/copy.c)\ninclude_directories(.)\n"
    source = write_files(tmp_path / "real", {**CMAKE_PROJECT, "CMakeLists.txt": lists})
    link = tmp_path / "link"
    link.symlink_to(source)
    run("sh", "-c", f"cd {link} && cmake -S {link} -B {link}/build && make -C build", cwd=tmp_path)
    build = build_of("make", cwd=source / "build")
    assert build.source_folder == str(source)
    assert set(build.inputs()) == {str(source / name) for name in CMAKE_PROJECT}
    assert build_of("make", cwd=source / "build/lib").build_folder == str(source / "build")


def test_sub_builds(tmp_path, tool):
    write_files(tmp_path, {"CMakeLists.txt": OUTER})
    write_files(tmp_path / "inner", CMAKE_PROJECT)
    folder = configure(tmp_path, tool)
    run(tool, cwd=folder)
    build = build_of(tool, cwd=folder)
    (inner,), (project,) = build.sub_builds(), build.external_projects
    assert inner.build_folder == str(folder / "third party/inner")
    assert inner.source_folder == str(tmp_path / "inner")
    assert (folder / project.stamp_folder / "inner-configure").exists()
    order = build.serial_order()
    after = order[order.index(f"{inner.build_folder}/app") + 1]
    assert after.endswith("inner-stamp/inner-build")
    assert build.job_command("CMakeFiles/app.dir/main.c.o").cwd == inner.build_folder


def test_a_fresh_folder_keeps_generator_and_options_even_if_moved(tmp_path):
    old = write_files(tmp_path / "old", CMAKE_PROJECT)
    options = ["-DWITH_EXTRA=ON", "-DCMAKE_BUILD_TYPE=Debug", f"-DCMAKE_INSTALL_PREFIX={old}/out"]
    configure(old, "ninja", *options, "-DCMAKE_C_FLAGS=-DA='b c' ")
    source = shutil.copytree(old, tmp_path / "new")
    compiler = tmp_path / "other-cc"
    compiler.symlink_to(shutil.which("cc"))
    build = build_of("ninja", cwd=source / "build")
    change = build.set_compilers(str(compiler), "c++")
    step = build.configure_step(change)
    assert change.fresh
    shutil.rmtree(source / "build")
    run_step(step)
    after = build_of("ninja", cwd=source / "build")
    used, entries = after.configuration(), after.entries()
    assert (used.c_compiler, used.generator, used.build_type) == (str(compiler), "Ninja", "Debug")
    assert (entries["WITH_EXTRA"], entries["CMAKE_INSTALL_PREFIX"]) == ("ON", f"{source}/out")

    run_step(after.configure_step(after.add_flags(["c"], ["-fPIC"])))
    run_step(after.configure_step(after.add_libraries(["-lm"])))
    last = build_of("ninja", cwd=source / "build")
    assert {"-DA=b c", "-fPIC"} <= set(last.job_command("CMakeFiles/app.dir/main.c.o").command)
    assert last.job_command("app").command[-1] == "-lm"


def test_the_cuda_host_is_the_one_in_use_not_the_one_in_the_cache(tmp_path):
    nvcc, host = toolchain("cuda122") / "bin/nvcc", program("g++-11")
    lists = "cmake_minimum_required(VERSION 3.18)\nproject(gpu CUDA)\n"
    write_files(tmp_path, {"CMakeLists.txt": lists})
    options = [f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=70;86-real"]
    configure(tmp_path, "make", *options, f"-DCMAKE_CUDA_HOST_COMPILER={host}")
    folder = configure(tmp_path, "make", "-DCMAKE_CUDA_HOST_COMPILER=/usr/bin/c++")
    used = build_of("make", cwd=folder).configuration()
    assert (used.cuda_compiler, used.cuda_host_compiler) == (str(nvcc), host)
    assert used.architectures == ("70", "86-real")


def test_before_the_first_configure(tmp_path):
    lists = """
        # cmake_minimum_required(VERSION 9.9)
        cmake_minimum_required(VERSION 3.24...3.30)
        project(gpu LANGUAGES CXX CUDA)
        set(CMAKE_CXX_STANDARD 17)
        if(NEWER)
          set(CMAKE_CXX_STANDARD 23)
        endif()
        """
    variables = {"CMAKE_CUDA_ARCHITECTURES": {"type": "STRING", "value": "89"}}
    preset = {"name": "gpu", "binaryDir": "out", "generator": "Ninja", "cacheVariables": variables}
    presets = json.dumps({"version": 3, "configurePresets": [preset]})
    write_files(tmp_path, {"CMakeLists.txt": lists, "CMakePresets.json": presets})
    command = ["cmake", "--preset", "gpu", "-DCMAKE_CUDA_HOST_COMPILER=/opt/g++-9"]
    build = build_of(*command, cwd=tmp_path, CXX="ccache /opt/g++-13")
    used, minimum = build.configuration(), Requirements(build, {}).cmake_minimum()
    assert (used.configured, minimum, used.standard) == (False, "3.24", "c++17")
    assert (used.cxx_compiler, used.cuda_host_compiler) == ("/opt/g++-13", "/opt/g++-9")
    assert (used.architectures, used.generator) == (("89",), "Ninja")


def test_a_projects_own_knob_counts_only_with_its_switch(tmp_path):
    knobs = Knobs(architectures=Knob({"ARCH_NAME": "Manual", "ARCH_BIN": "{dotted}"}))

    def build(*options):
        return build_of("cmake", "-DARCH_BIN=8.0 9.0a", *options, ".", cwd=tmp_path, knobs=knobs)

    assert build().configuration().architectures == ()
    assert build("-DARCH_NAME=Manual").configuration().architectures == ("80-real", "90a-real")
    expected = Setting((("ARCH_NAME", "Manual"), ("ARCH_BIN", "8.6;10.0a")))
    assert build().set_architectures(["86", "100a"]) == expected
