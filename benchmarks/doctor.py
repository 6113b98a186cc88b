"""How long `doctor` takes with nothing remembered, and the time after."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BUILDMEDIC, Row, medians, run_once, scratch

SUBMODULES = 40
GIT = (
    "git",
    "-c",
    "user.name=b",
    "-c",
    "user.email=b@example.invalid",
    "-c",
    "protocol.file.allow=always",
)
LISTS = """cmake_minimum_required(VERSION 3.18)
project(sample {languages})
set(CMAKE_CXX_STANDARD 17)
execute_process(COMMAND git describe --tags)
"""


def make_project(folder: Path) -> Path:
    """About as many submodules as PyTorch has, and CUDA if it is installed."""

    def git(where: Path, *arguments: str) -> None:
        subprocess.run([*GIT, *arguments], cwd=where, check=True, capture_output=True)

    library, project = folder / "library", folder / "project"
    for repository in library, project:
        repository.mkdir()
        (repository / "CMakeLists.txt").write_text("set(LIBRARY ON)")
        for arguments in ("init",), ("add", "."), ("commit", "-m", "Start"), ("tag", "v1"):
            git(repository, *arguments)
    lists = LISTS.format(languages="CXX CUDA" if shutil.which("nvcc") else "CXX")
    for index in range(SUBMODULES):
        git(project, "submodule", "add", str(library), f"third_party/{index}")
        lists += f"add_subdirectory(third_party/{index})\n"
    (project / "CMakeLists.txt").write_text(lists)
    return project


def measure() -> Iterator[Row]:
    with scratch() as folder:
        project = make_project(folder)

        def warm() -> float:
            return run_once([BUILDMEDIC, "doctor"], cwd=project).seconds

        def cold() -> float:
            shutil.rmtree(folder / ".cache", ignore_errors=True)
            return warm()

        def configure() -> float:
            shutil.rmtree(folder / "build", ignore_errors=True)
            return run_once(["cmake", "-B", folder / "build"], cwd=project).seconds

        times = medians({"cold": cold, "warm": warm, "configure": configure})
    yield Row("doctor, cold", times["cold"], "s", limit=1)
    yield Row("doctor, warm", times["warm"], "s", limit=0.3)
    yield Row(
        "doctor, warm", times["warm"], "s", "finding out by configuring", times["configure"], 0.5
    )
