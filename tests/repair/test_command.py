import json
import signal

from buildmedic.core.app.repair_state import RepairFolder
from support.checkups import nvcc
from support.projects import buildmedic, eventually, write_files
from support.running import AT_GATE, at_terminal, exit_code, in_background

# It needs C++17, which is an edit of CMakeLists.txt.
OLD_STANDARD = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(p CXX)
        set(CMAKE_CXX_STANDARD 14)
        add_library(a a.cc)
    """,
    "a.cc": "#include <optional>\nstd::optional<int> a;\n",
}
# It needs -fcommon, which is a setting. Its link waits at the gate once that is set.
COMMON = {
    "Makefile": "app: a.o b.o\n\t$(CC) a.o b.o -o linked\n\tsh wait.sh\n\tmv linked app\n",
    "wait.sh": AT_GATE,
    "a.c": "int shared;\nint main(void) { return shared; }\n",
    "b.c": "int shared;\n",
}


def repair(folder, *arguments):
    done = buildmedic("repair", "--json", *arguments, cwd=folder)
    return done.returncode, json.loads(done.stdout)


def test_it_changes_nothing_without_consent_and_undo_all_takes_it_back(tmp_path):
    write_files(tmp_path, {**COMMON, "gate": ""})
    code, answer = repair(tmp_path, "make")
    assert (code, answer["repairs"]) == (2, [])
    code, answer = repair(tmp_path, "--yes", "make")
    assert (code, answer["status"]) == (0, "passed")
    assert [(one["id"], one["outcome"]) for one in answer["repairs"]] == [("fcommon", "passed")]
    assert "-fcommon" in " ".join(answer["repair"]["receipt"]["settings"])
    assert buildmedic("undo", "--all", "--yes", cwd=tmp_path).returncode == 0
    assert buildmedic("make", "-B", cwd=tmp_path).returncode == 2


def test_the_fix_of_a_link_stays_when_the_recipe_fails_after_it(tmp_path):
    files = {"a.c": "int n;\nint main(void) { return n; }\n", "b.c": "int n;\n"}
    makefile = "app: a.o b.o\n\t$(CC) -o $@ $^\n\t@echo cannot sign it; false\n"
    _, answer = repair(write_files(tmp_path, files | {"Makefile": makefile}), "--yes", "make")
    assert answer["repair"]["status"] == "stuck"
    assert "-fcommon" in " ".join(answer["repair"]["receipt"]["settings"])


def test_a_dry_run_is_refused(tmp_path):
    refused = buildmedic("repair", "--yes", "make", "-sn", cwd=write_files(tmp_path, COMMON))
    assert refused.returncode == 2
    assert "make builds nothing" in refused.stderr


def test_it_outlives_its_view_refuses_a_second_and_can_be_stopped(tmp_path):
    write_files(tmp_path, COMMON)
    with in_background("repair", "--yes", "make", cwd=tmp_path) as view:
        eventually((tmp_path / "linked").exists)
        view.send_signal(signal.SIGHUP)
        view.wait()
    second = buildmedic("repair", "--yes", "make", cwd=tmp_path)
    assert (second.returncode, "a repair is already running" in second.stderr) == (1, True)
    assert buildmedic("stop", cwd=tmp_path).returncode == 0
    state = RepairFolder(str(tmp_path)).state()
    assert (state.status, state.kept) == ("stopped", ())
    assert "Repair was stopped" in buildmedic("attach", cwd=tmp_path).stdout
    assert "No fix is in force" in buildmedic("fixes", cwd=tmp_path).stdout


def test_at_a_terminal_it_asks_before_an_edit(tmp_path):
    with at_terminal("repair", "--plain", cwd=write_files(tmp_path, OLD_STANDARD)) as terminal:
        terminal.expect(r"\+set\(CMAKE_CXX_STANDARD 17\).*Allow this edit")
        assert "17" not in (tmp_path / "CMakeLists.txt").read_text()
        terminal.sendline("y")
        terminal.expect("Repaired with 1 fix.*patch -p1")
        assert exit_code(terminal) == 0


def test_a_race_is_built_serially_and_nothing_is_changed(tmp_path):
    # Under -j2 the header is never there in time.
    makefile = "all: gen use\ngen:\n\t$(if $(findstring -j2,$(MAKEFLAGS)),,touch gen.h)\n"
    makefile += "use:\n\tcc -c use.c\n"
    write_files(tmp_path, {"Makefile": makefile, "use.c": '#include "gen.h"\n'})
    code, answer = repair(tmp_path, "--yes", "make", "-j2")
    assert (code, [one["id"] for one in answer["repairs"]]) == (0, ["recheck"])
    assert "No fix is in force" in buildmedic("fixes", cwd=tmp_path).stdout


def test_a_build_that_built_nothing_is_not_green(tmp_path):
    write_files(tmp_path, {"Makefile": "help:\n\t@echo choose one\nbeos:\n\tcc a.c\n"})
    done = buildmedic("make", cwd=tmp_path)
    assert (done.returncode, "Nothing was built" in done.stderr) == (0, True)
    code, answer = repair(tmp_path, "--yes", "make")
    assert (code, answer["status"], answer["repair"]["status"]) == (1, "failed", "stuck")


def test_a_missing_command_is_an_obstacle_like_any_other(tmp_path):
    code, answer = repair(tmp_path, "--yes", "--max-download", "0", "./no-such-program")
    assert (code, answer["repair"]["status"]) == (127, "stuck")
    assert "no-such-program" in answer["first_error"]["text"]


def test_another_job_that_fails_first_with_one_job_is_no_race(tmp_path):
    # Under -j2 only the second job runs, as when it is the quicker to fail.
    makefile = "all: $(if $(findstring -j2,$(MAKEFLAGS)),,a.o) b.o\n"
    sources = {"a.c": "int a = ;\n", "b.c": "int b = nothing;\n"}
    write_files(tmp_path, {"Makefile": makefile, **sources})
    code, answer = repair(tmp_path, "--yes", "make", "-j2")
    assert (code, answer["repairs"], answer["first_error"]["file"]) == (2, [], "a.c")


def test_the_fix_of_a_refused_option_stays_when_the_code_fails_next(tmp_path):
    makefile = f"ARCH = -arch=sm_20\na.o: a.cu\n\t{nvcc('cuda122')} $(ARCH) -c a.cu\n"
    write_files(tmp_path, {"Makefile": makefile, "a.cu": "#error unfinished\n"})
    code, answer = repair(tmp_path, "--yes", "--max-download", "0", "make")
    assert (code, answer["first_error"]["file"]) == (2, "a.cu")
    assert answer["repair"]["receipt"]["settings"]
