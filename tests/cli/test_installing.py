"""The wheel holds the whole product and nothing else, and runs away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
SOURCES = ("__init__.py", "__main__.py", "core", "tui", "profiles")


def test_the_wheel_is_complete_and_runs(tmp_path):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")
    copy = shutil.copytree(CHECKOUT, tmp_path / "copy", ignore=left_out)
    paths = (path for name in SOURCES for path in (copy / name, *(copy / name).rglob("*")))
    expected = {f"buildmedic/{path.relative_to(copy)}" for path in paths if path.is_file()}
    build = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*build, "-q", "-w", tmp_path, copy], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(tmp_path / "site")
    done = subprocess.run(
        [sys.executable, "-m", "buildmedic", "sh", "-c", "echo 'a.c:1:1: error: x'; exit 3"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "source-error" in done.stdout) == (3, True)
    assert (tmp_path / "site/buildmedic/core/__pycache__").is_dir()
