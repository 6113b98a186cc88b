"""A small CMake project that can be built again and again."""

import subprocess

from buildmedic.core.runs.store import all_runs
from support.projects import buildmedic, write_files
from support.tools import program

FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(demo C)
        add_executable(app main.c one.c two.c)
    """,
    "shared.h": "int one(void);\n",
    "main.c": '#include "shared.h"\nint main(void) { return one(); }\n',
    "one.c": '#include "shared.h"\nint one(void) { return 0; }\n',
    "two.c": "int two(void) { return 2; }\n",
}


def configured(folder, generator, *options):
    write_files(folder, FILES)
    command = [program("cmake"), "-S", folder, "-B", folder / "build", "-G", generator, *options]
    subprocess.run(command, check=True, capture_output=True)
    return folder


def built(folder, *command, exit_code=0):
    """The run."""
    done = buildmedic(*(command or ("cmake", "--build", "build")), cwd=folder)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return next(all_runs())
