import os

from msgspec.structs import replace

from buildmedic.core.machine.facts import Gpu, GpuProcess, GpuReport
from buildmedic.core.machine.gpus import GpuMonitor
from support.live import BROKEN, NARROW, WIDE, start_build, viewing, viewing_build
from support.projects import write_files
from support.watching import watching

# The compiler waits on the pipe until the test lets it go.
WAITING = {"Makefile": "slow.o:\n\t$(CXX) -c slow.cc\n", "slow.cc": '#include "gate"\n'}


async def test_side_panels_fold_away_and_stay_reachable(tmp_path):
    write_files(tmp_path, WAITING)
    os.mkfifo(tmp_path / "gate")
    async with viewing_build(tmp_path, "make", size=WIDE) as view:
        await view.sees("Running jobs", "│ slow.cc", "Environment", "1 job")
        await view.pilot.resize_terminal(*NARROW)
        await view.loses("Environment")
        await view.press("m")
        await view.sees("Running jobs", "│ slow.cc", "Environment")
        await view.press("-")
        await view.sees("At most 1 job")
        (tmp_path / "gate").write_text("")
        await view.sees("PASSED")
        await view.press("t")
        await view.sees("Slowest", "▏slow.cc", "cores")


async def test_gpus_with_their_history_and_a_missing_reading(tmp_path, monkeypatch):
    busy = Gpu(0, "NVIDIA A100", capability=80, memory_used=2**31, memory_total=2**33, load=100)
    busy = replace(busy, load_history=(0, 50, 100), processes=(GpuProcess(7, "[/train]", 2**30),))
    report = GpuReport((busy, Gpu(1, problem="It has fallen off the bus.")), driver="550.1")
    monkeypatch.setattr(GpuMonitor, "read", lambda self: report)
    session = start_build(tmp_path, "true")
    async with viewing(session, WIDE) as view:
        await view.sees("A100 8.0", "▁▅█", "2.0 GB / 8.0 GB", "7 [/train]", "off the bus", "550.1")
        assert "°C" not in view.text()


async def test_eight_gpus_leave_room_for_the_environment(tmp_path, monkeypatch):
    gpus = tuple(Gpu(n, "H100", memory_used=(n + 1) << 30, load=50) for n in range(8))
    monkeypatch.setattr(GpuMonitor, "read", lambda self: GpuReport(gpus))
    session = start_build(tmp_path, "true")
    async with viewing(session, WIDE) as view:
        await view.sees("7 H100", "8.0 GB used", "Environment")
        await view.press("m")
        await view.until(lambda: any("0 H100" in row and "3 H100" in row for row in view.rows()))


async def test_doctors_finding_is_a_banner(tmp_path):
    write_files(tmp_path, {"CMakeLists.txt": "cmake_minimum_required(VERSION 99.0)\n"})
    os.mkfifo(tmp_path / "gate")
    async with viewing_build(tmp_path, "cmake", "-C", "gate", "-S", ".", "-B", "build") as view:
        await view.sees("✗ CMake", "99.0")


async def test_every_screen_survives_tiny_and_odd_sizes(tmp_path):
    async with viewing_build(write_files(tmp_path, BROKEN), "make") as view:
        await view.sees("FAILED", "First error")
        for keys in ("w", "x", "m", "t", "?", "f"):
            await view.press(keys)
            for size in (1, 1), (9, 30), (150, 3), NARROW:
                await view.pilot.resize_terminal(*size)
                await view.until(lambda height=size[1]: len(view.rows()) == height)
            await view.press("escape")
        await view.sees("main.cc:2:10", "q quit")


async def test_the_history_does_not_show_a_false_pass_as_built(tmp_path):
    write_files(tmp_path, {"Makefile": "help:\n\t@echo Name a platform.\n", "a.c": ""})
    with watching(tmp_path, "make") as watch:
        async with viewing(watch.session) as view:
            await view.sees("Watching", "started", "  not built")
            assert "PASSED" not in view.text()
