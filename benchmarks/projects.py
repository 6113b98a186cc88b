"""Generates real C++ projects of a chosen size."""

import subprocess
from pathlib import Path

SOURCE = """\
#include <map>
#include <string>

int count_{number}(const std::string& text) {{
  std::map<char, int> seen;
  for (char letter : text) ++seen[letter];
  return seen.size();
}}
"""


def cmake_project(folder: Path, files: int, generator: str) -> Path:
    """Returns its build folder, configured."""
    folder.mkdir()
    names = [f"part{number:03}.cc" for number in range(files)]
    for number, name in enumerate(names):
        (folder / name).write_text(SOURCE.format(number=number))
    lines = ["cmake_minimum_required(VERSION 3.16)", "project(parts CXX)"]
    (folder / "CMakeLists.txt").write_text(
        "\n".join([*lines, f"add_library(parts {' '.join(names)})"])
    )
    configure = ["cmake", "-B", "build", "-G", generator]
    subprocess.run(configure, cwd=folder, check=True, capture_output=True)
    return folder / "build"
