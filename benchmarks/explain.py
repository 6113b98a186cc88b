"""`explain` beside other log readers: time and memory on large logs, and first errors found.

Accuracy needs a labelled folder, named by $LABELLED_LOGS; score.py describes its form.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import logs
import score
from harness import BUILDMEDIC, Row, have, medians, run_once, scratch

SIZE = 200 * logs.MEGABYTE
# CTest reads a sample, and its time is scaled up.
SAMPLE = logs.MEGABYTE // 2
GREP = ["grep", "-ciE", "error|fatal|failed|undefined|cannot|killed|not found|no such"]
CTEST_SCRIPT = """
set(CTEST_SOURCE_DIRECTORY "{folder}")
set(CTEST_BINARY_DIRECTORY "{folder}")
set(CTEST_BUILD_COMMAND "cat {log}")
set(CTEST_CUSTOM_MAXIMUM_NUMBER_OF_WARNINGS 1000000)
ctest_start(Experimental)
ctest_build()
"""
CONSULTANT = """
import sys
from buildlog_consultant.common import find_build_failure_description
match, _ = find_build_failure_description(open(sys.argv[1], errors="replace").readlines())
print(match.lineno if match else "")
"""


def buildmedic(log: Path) -> int | None:
    done = subprocess.run([BUILDMEDIC, "explain", "--json", log], capture_output=True, check=True)
    error = json.loads(done.stdout)["first_error"]
    return error and error["log_line"]


def ctest(folder: Path, log: Path) -> int | None:
    shutil.rmtree(folder / "Testing", ignore_errors=True)
    script = folder / "scrape.cmake"
    script.write_text(CTEST_SCRIPT.format(folder=folder, log=log.resolve()))
    subprocess.run(["ctest", "-S", script], capture_output=True)
    (report,) = folder.glob("Testing/*/Build.xml")
    first = re.search(rb"<Error>\s*<BuildLogLine>(\d+)", report.read_bytes())
    return first and int(first[1])


def consultant(log: Path) -> int | None:
    done = subprocess.run([sys.executable, "-c", CONSULTANT, log], capture_output=True, text=True)
    return int(done.stdout) if done.stdout.strip() else None


def seconds(*command: str | Path) -> float:
    # grep stops at the first match if its output is /dev/null.
    environment = os.environ | {"LC_ALL": "C"}
    return run_once(command, stdout=subprocess.PIPE, env=environment).seconds


def large_log(name: str, write: Callable[[Path, int], int], limit: float | None, folder: Path):
    log = folder / "large.log"
    first_error = write(log, SIZE)
    if (found := buildmedic(log)) != first_error:
        raise SystemExit(f"{name}: the first error is on line {first_error}, not {found}")
    explain = (BUILDMEDIC, "explain", log)
    times = medians({"ours": partial(seconds, *explain), "grep": partial(seconds, *GREP, log)})
    yield Row(f"200 MB, {name}", times["ours"], "s", "grep -ciE", times["grep"], limit)
    yield Row(f"200 MB, {name}: memory", run_once(explain).peak_megabytes, "MB", limit=80)
    if write is logs.write_mixed and have("ctest"):
        write(log, SAMPLE)
        (folder / "scrape.cmake").write_text(CTEST_SCRIPT.format(folder=folder, log=log))
        scaled = seconds("ctest", "-S", folder / "scrape.cmake") * SIZE / SAMPLE
        yield Row(f"200 MB, {name}", times["ours"], "s", "CTest, from 0.5 MB", scaled, 0.5)


def small_log(folder: Path) -> Row:
    log = folder / "small.log"
    logs.write_mixed(log, 20_000)
    ours = partial(seconds, BUILDMEDIC, "explain", log)
    times = medians({"ours": ours, "python": partial(seconds, sys.executable, "-c", "pass")}, 21)
    return Row("20 kB", times["ours"] * 1000, "ms", "python -c pass", times["python"] * 1000, 10)


def usual_logs(folder: Path) -> Iterator[Row]:
    log = folder / "usual.log"
    for megabytes in 2, 20:
        logs.write_mixed(log, megabytes * logs.MEGABYTE)
        commands = {"text": [BUILDMEDIC, "explain"], "JSON": [BUILDMEDIC, "--json", "explain"]}
        contenders = {**commands, "grep": GREP}
        times = medians({name: partial(seconds, *one, log) for name, one in contenders.items()})
        for form in commands:
            yield Row(f"{megabytes} MB, {form}", times[form], "s", "grep -ciE", times["grep"])


def long_line(folder: Path) -> Iterator[Row]:
    log = folder / "line.log"
    with log.open("wb") as file:
        file.writelines(b"/src/a.cc:1:2 " * 1000 for _ in range(3600))
    usage = run_once([BUILDMEDIC, "explain", log])
    yield Row("One line of 50 MB", usage.seconds, "s", "grep -ciE", seconds(*GREP, log))
    yield Row("One line of 50 MB: memory", usage.peak_megabytes, "MB", limit=80)


def accuracy(labelled: Path, folder: Path) -> Iterator[Row]:
    labels = score.labels(labelled)

    def misses(find: Callable[[Path], int | None]) -> int:
        return sum(find(labelled / x["log"]) not in (x["lines"] or [None]) for x in labels)

    ours, what = misses(buildmedic), f"First errors missed in {len(labels)} logs"
    if have("ctest"):
        yield Row(what, ours, "logs", "CTest", misses(partial(ctest, folder)), 0.5)
    if find_spec("buildlog_consultant"):
        yield Row(what, ours, "logs", "buildlog-consultant", misses(consultant), 0.5)
    else:
        print("skipping buildlog-consultant: not installed", file=sys.stderr)


def measure() -> Iterator[Row]:
    with scratch() as folder:
        yield from large_log("mixed", logs.write_mixed, 1, folder)
        yield from large_log("warning-heavy", logs.write_warnings, 3, folder)
        yield from large_log("nothing but errors", logs.write_errors, None, folder)
        yield from usual_logs(folder)
        yield small_log(folder)
        yield from long_line(folder)
        if labelled := os.environ.get("LABELLED_LOGS"):
            yield from accuracy(Path(labelled), folder)
