"""A trial writes nothing among the user's files, and one that fails is never the default."""

import pytest

from buildmedic.core.changes.actions.store import Store
from buildmedic.core.diagnosis.finding import Finding
from buildmedic.core.remedies.advice import advice
from buildmedic.core.remedies.plan import Plan, default_plan
from buildmedic.core.remedies.registry import REMEDIES
from buildmedic.core.remedies.trials.trial import without_outputs
from support.fixing import UNUSED, Project, cmake_lists
from support.tools import program


def test_a_replayed_job_leaves_no_file_behind(tmp_path):
    flags = "-Wall -Werror -MD -MF deps.d -save-temps=cwd -Wl,-Map=app.map --coverage"
    project = Project(tmp_path, {"Makefile": f"a: a.c\n\t$(CC) {flags} a.c\n", "a.c": UNUSED})
    project.fails("make", cause="warning-as-error")
    assert project.offers()[0]["trial"] == "passed"


@pytest.mark.parametrize(
    "outputs",
    [
        *("-oa.o", "-Wp,-MMD,a.d", "-Wa,-alms=a.lst", "-Wa,--MD,a.d", "--keep"),
        *("-Wl,-Map,m", "-Wl,-Map -Wl,m", "-Xlinker -Map -Xlinker m"),
    ],
)
def test_options_that_write_are_dropped(outputs):
    kept = ["cc", "-Xlinker", "-z", "-Wl,-rpath,x", "-Wa,--noexecstack"]
    assert without_outputs((*kept[:1], *outputs.split(), *kept[1:])) == kept


def test_the_default_has_not_failed_and_downloads_nothing():
    def plan(id, **fields):
        return Plan(id, id, (Store("", ()),), **fields)

    plans = [plan("failed", trial="failed"), plan("download", download_bytes=1)]
    assert default_plan(plans) is None
    assert default_plan([*plans, plan("untried"), plan("ok", trial="passed")]).id == "ok"


def test_a_saved_log_gets_only_steps_to_take_by_hand():
    details = {
        "library": "z",
        "standard": "c++17",
        "include": "cstdint",
        "warning": "x",
        "object": "a.o",
    }
    names = tuple(name for name in REMEDIES if name not in ("use-launcher", "port"))
    plans = advice(Finding("unknown", "", details=details, fixes=names))
    # Fixes that must look at the machine or the sources have no advice.
    assert {"switch-compiler", "install-package", "fewer-jobs"} <= {x.id for x in plans} <= {*names}
    assert not any(plan.automatic for plan in plans)


def test_a_missing_header_is_not_downloaded_unless_that_is_chosen(tmp_path):
    project = Project(
        tmp_path, {"Makefile": "a.o: a.c\nCFLAGS = -nostdinc\n", "a.c": "#include <zlib.h>\n"}
    )
    project.fails("make", cause="header-missing")
    assert "install-package" in [fix["id"] for fix in project.offers()]
    assert project.answer("fix", "--yes", "--json")["applied"] is None


def test_a_job_that_writes_module_files_is_not_replayed(tmp_path):
    makefile = "a.o: a.cc\n\t$(CXX) -std=c++20 -fmodules-ts -Wall -Werror -c a.cc\n"
    source = "export module a;\nvoid f() { int unused; }\n"
    project = Project(tmp_path, {"Makefile": makefile, "a.cc": source})
    project.fails("make", cause="warning-as-error")
    assert project.offers()[0]["trial"] == "untried"


def test_the_same_refusal_in_another_compilers_words_is_a_failed_trial(tmp_path):
    program("clang++")
    project = Project(tmp_path, {"CMakeLists.txt": cmake_lists("")}, CXXFLAGS="-march=znver99")
    project.buildmedic("cmake", "-B", "build")
    offered = project.answer("fix", "--yes", "--json")["fixes"]
    switches = [fix for fix in offered if fix["id"].startswith("switch-compiler")]
    assert {fix["trial"] for fix in switches} == {"failed"}, offered
