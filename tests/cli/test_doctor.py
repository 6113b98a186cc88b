from support.projects import buildmedic, buildmedic_json, write_files
from support.tools import toolchain

PROJECT = """
    cmake_minimum_required(VERSION 3.16)
    project(app CXX)
    set(CMAKE_CXX_STANDARD 20)
    set(CMAKE_CXX_STANDARD_REQUIRED ON)
"""


def test_configure_options_are_checked_before_anything_is_configured(tmp_path):
    write_files(tmp_path, {"CMakeLists.txt": PROJECT})
    old = next(toolchain("gcc7").glob("bin/*-g++"))
    assert buildmedic("doctor", cwd=tmp_path).returncode == 0
    checks = buildmedic_json("doctor", f"-DCMAKE_CXX_COMPILER={old}", cwd=tmp_path)["checks"]
    assert [one["cause"] for one in checks if one["status"] == "fail"] == ["compiler-too-old"]
    assert [path.name for path in tmp_path.iterdir()] == ["CMakeLists.txt"]


def test_without_a_project_the_machine_is_still_checked(tmp_path):
    assert buildmedic_json("doctor", cwd=tmp_path)["machine"]["compilers"]
