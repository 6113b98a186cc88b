"""A fix that could change what the program does is a guess, and a flag displaces no other."""

import os
import time
from itertools import chain

import pytest

from buildmedic.core.app.examining.false_pass import false_pass
from buildmedic.core.app.examining.outputs import compiled_nothing, named_sources
from buildmedic.core.app.examining.reading import findings_of_run
from buildmedic.core.app.repair.receipt import _has_secret
from buildmedic.core.app.running.starting import command_request, start
from buildmedic.core.changes.actions.edit import EditFile
from buildmedic.core.packages.need import Need
from buildmedic.core.project.dependencies.includes import OwnFiles
from buildmedic.core.project.overlay import laid_over
from buildmedic.core.project.overrides import Override, stored
from buildmedic.core.project.systems.locate import locate
from buildmedic.core.recorder.launch import Terminal
from buildmedic.core.remedies.applying import apply_plan
from buildmedic.core.remedies.fixes.standard import other_dialect
from buildmedic.core.remedies.last_resorts import last_resorts
from buildmedic.core.remedies.plan import Plan
from buildmedic.core.remedies.propose import propose
from buildmedic.core.runs.request import Step
from support.fixing import MAIN, Project
from support.projects import write_files
from support.running import ended

LINK = "app: a.o b.o\n\t$(CC) -o app a.o b.o\n"
SHARED = {"a.c": f"int n;\n{MAIN}", "b.c": "int n;"}


def is_guess(folder, fix, files):
    plans = propose(Project(folder, files).failure("make"))
    return next(plan.is_guess for plan in plans if plan.id == fix)


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ("int n;", "float other, n;", True),
        ("long n;", "char*n;", True),
        ("typedef char t[4]; t n;", "typedef char t[8]; t n;", True),
        ("int n;", "int n(void) { return 1; }", True),
        ("int n; void f(void) { float n; }", "struct s { char n; }; signed int n = 1;", False),
        ("unsigned n;", "typedef unsigned t; t n;", False),
    ],
)
def test_fcommon_merges_only_like_definitions(tmp_path, first, second, differ):
    files = {"Makefile": LINK, "a.c": f"{first}\n{MAIN}", "b.c": second, "tool.c": "char n;"}
    assert is_guess(tmp_path, "fcommon", files) == differ


def test_fcommon_compares_sources_that_are_linked_at_once(tmp_path):
    files = {"a.c": f"char n[4];\n{MAIN}", "b.c": "char n[40];"}
    assert is_guess(tmp_path, "fcommon", {"Makefile": "app:\n\t$(CC) -o app a.c b.c\n", **files})


@pytest.mark.parametrize(
    ("code", "is_bug"),
    [
        ("int f(char *p) { return (int)p; }", True),
        ("int *f(void) { int x = 1; return &x; }", True),
        ("int a[2]; int f(void) { return a[5]; }", True),
        ('#include <stdio.h>\nvoid f(long n) { printf("%d", n); }', True),
        ('#include <stdio.h>\nvoid f(long long n) { printf("%ld", n); }', False),
        ("int f(int n) { if (n = 3) return 1; return n; }", True),
        ("int f(void) { int unused; return 0; }", False),
    ],
)
def test_a_warning_of_a_real_bug_is_not_relaxed(tmp_path, code, is_bug):
    files = {"Makefile": "CFLAGS = -O2 -Wall -Werror\na.o:\n", "a.c": code}
    assert is_guess(tmp_path, "relax-warning", files) == is_bug


@pytest.mark.parametrize(
    ("body", "goes_on"),
    [
        ("  n = f()\n      f();\n", True),
        ("  return n\n  f();\n", True),
        ("  f()\n  f();\n", False),
        ("  if (n) {} else (n > 1)\n  { f(); }\n", True),
        ("  f() << 1\n  n;\n", True),
    ],
)
def test_no_semicolon_is_put_where_an_operator_is_missing(tmp_path, body, goes_on):
    files = {"Makefile": "a.o:\n", "a.cc": f"int f();\nint g(int n) {{\n{body}  return n;\n}}\n"}
    assert is_guess(tmp_path, "compiler-suggestion", files) == goes_on


OWN = "#include <stdio.h>\nint getline(char *s, int n) { return 0; }\n"
ROUND = "#include <math.h>\nint round(double x) { return x; }\n"


@pytest.mark.parametrize(
    ("files", "is_unsure"),
    [
        ({"a.c": OWN + "int f(char *s) { return getline(s, f(s)); }"}, False),
        ({"a.c": OWN + "#define S(f) #f\n#define N(f) S(f)\nchar *n = N(getline);"}, True),
        ({"a.c": OWN, "b.c.in": "int f() { return getline(0, 1); }"}, True),
        ({"a.c": OWN, "b.c": "int f() { return getline(0, 0, stdin); }", "Makefile": LINK}, True),
        ({"a.c": "#include <math.h>\nint round(double);\n"}, True),
        ({"a.c": ROUND, "b.c": "double f(double x) { return round(x); }"}, True),
        ({"a.c": ROUND, "b.c": '#include "b.h"\nint n = round(1);', "b.h": "int round();"}, False),
        ({"a.c": "#include <stdlib.h>\nchar *malloc();\n"}, False),
    ],
)
def test_a_clashing_function_is_changed_only_where_all_its_uses_follow(tmp_path, files, is_unsure):
    assert is_guess(tmp_path, "clashing-declaration", {"Makefile": "a.o:\n", **files}) == is_unsure


@pytest.mark.parametrize(
    ("call", "is_wrong"), [('atof("2")', True), ("half(3)", True), ("count() + getpid()", False)]
)
def test_only_a_function_that_returns_int_may_stay_undeclared(tmp_path, call, is_wrong):
    files = {
        "Makefile": "CFLAGS = -Werror=implicit-function-declaration\na.o:\n",
        "a.c": f"double f(void) {{\n  return {call};\n}}\n",
        "b.c": "double half(double x) { return x / 2; }\nint count(void) { return 1; }\n",
    }
    assert is_guess(tmp_path, "relax-warning", files) == is_wrong


@pytest.mark.parametrize(
    ("declared", "call", "is_other"),
    [
        ("void logf(const char *)", 'logf("")', True),
        ("unsigned crc32(const char *)", 'crc32("")', True),
        ("extern double cos(double)", "return cos(n)", False),
    ],
)
def test_a_library_whose_function_only_shares_the_name(tmp_path, declared, call, is_other):
    if "crc32" in call and not os.path.exists("/usr/include/zlib.h"):
        pytest.skip("needs zlib's header")
    source = f"{declared};\nint main(int n, char **v) {{ {call}; }}\n"
    assert is_guess(tmp_path, "link-library", {"Makefile": "a: a.o\n", "a.c": source}) == is_other


@pytest.mark.parametrize(
    ("header", "is_own"),
    [("config.h", True), ("gen/version.h", True), ("site.h", True), ("libxml/parser.h", False)],
)
def test_a_header_that_is_the_projects_to_make_comes_from_no_package(tmp_path, header, is_own):
    own = OwnFiles(str(write_files(tmp_path, {"site.h.example": ""})))
    assert (Need("header", header) in own) == is_own


def test_a_patch_with_a_secret_on_an_edited_line_is_not_saved():
    assert _has_secret(b"+add_compile_options(-std=c++17 -DTOKEN=Zq9abcdef)\n", {})
    assert not _has_secret(b"+sort(all, key=len) -DUSE_TOKEN=ON\n", {})


def test_another_build_system_must_compile_what_the_failed_one_names(tmp_path):
    lists = "add_executable(m m.c gone.c tests/t.c)\n"
    write_files(tmp_path, {"CMakeLists.txt": lists, "m.c": "", "tests/t.c": ""})
    build = locate(Step("configure", ("cmake", "-S", ".", "-B", "b"), str(tmp_path)), {})
    assert named_sources(build) == [str(tmp_path / "m.c")]


def test_an_object_with_only_a_fallback_recipe_is_not_the_builds_own(tmp_path):
    makefile = "m: a.o vendor.o\na.o:\n\tcc -c a.c\nvendor.o:\n\tcc -c stub.c -o vendor.o\n"
    build = locate(Step("build", ("make",), str(write_files(tmp_path, {"Makefile": makefile}))), {})
    assert [os.path.basename(path) for path in build.own_targets if ".o" in path] == ["a.o"]


@pytest.mark.parametrize(("asked", "is_added"), [("c++11", True), ("c++20", False)])
def test_a_stored_standard_yields_to_a_later_one_that_the_user_names(asked, is_added):
    appending = Override("argument", "make", "--eval=%: private override CXXFLAGS += -std=c++17")
    step = laid_over(Step("build", ("make", f"CXXFLAGS=-std={asked}"), "/"), (appending,), {})
    assert (appending.value in step.command) == is_added
    assert (
        "17" in Override("flags", "CXXFLAGS", "-std=c++17").against(f"-std={asked}")
    ) == is_added


def fixed(folder, files, fix):
    """Applies the fix, and returns what make then prints."""
    project = Project(folder, files)
    context = project.failure("make")
    plans = chain(propose(context), last_resorts(context, []))
    apply_plan(next(plan for plan in plans if plan.id == fix), context, print)
    step = laid_over(context.step, stored(str(folder)), os.environ)
    return project.shell(*step.command, **dict(step.variables)).stdout


@pytest.mark.parametrize("rule", ["%.o: CFLAGS += -DOWN", "%.o: CFLAGS = -DOWN"])
def test_a_flag_leaves_those_of_a_pattern_in_place(tmp_path, rule):
    assert fixed(tmp_path, {"Makefile": f"{LINK}{rule}\n", **SHARED}, "fcommon").count("-DOWN") == 2


def test_a_flag_lapses_once_the_makefile_sets_that_variable_for_a_pattern(tmp_path):
    fixed(tmp_path, {"Makefile": LINK, **SHARED}, "fcommon")
    write_files(tmp_path, {"Makefile": f"{LINK}%.o: CFLAGS += -DOWN\n"})
    assert stored(str(tmp_path)) == ()


def test_a_library_leaves_those_of_its_target_in_place(tmp_path):
    source = "#include <math.h>\nint main(int n, char **v) { return cos(n); }"
    files = {"Makefile": "a: a.o\na: LDLIBS += -Wl,-z,now\n", "a.c": source}
    assert "-Wl,-z,now" in fixed(tmp_path, files, "link-library")


@pytest.mark.parametrize("rules", ["app: x.a(b.o) a.o", "app:\nx.a: x.a(b.o)\napp: x.a a.o"])
def test_members_of_an_archive_are_compiled_again(tmp_path, rules):
    makefile = f"ARFLAGS = rvU\n{rules}\n\t$(CC) -o app a.o x.a\n"
    files = {"a.c": "int n, f(void);\nint main() { return f(); }", "b.c": "int n; int f() {}"}
    assert "-c -o b.o" in fixed(tmp_path, {"Makefile": makefile, **files}, "fcommon")


@pytest.mark.parametrize("folder", ["../scratch", "link"])
def test_a_fix_and_its_undo_reach_objects_outside_the_project(tmp_path, folder):
    (tmp_path / "scratch").mkdir()
    makefile = "O/app: O/a.o O/b.o\n\t$(CC) -o $@ $^\nO/%.o: %.c\n\t$(CC) $(CFLAGS) -c $< -o $@\n"
    files = {"a.c": "int n;\nint main(void) { return n; }\n", "b.c": "int n;\n"}
    project = Project(tmp_path / "x", files | {"Makefile": makefile.replace("O/", f"{folder}/")})
    (tmp_path / "x/link").symlink_to("../scratch")
    assert project.answer("repair", "--yes", "--json", "make")["status"] == "passed"
    assert project.buildmedic("undo", "--all", "--yes").returncode == 0
    assert "multiple definition" in project.shell("make", check=False).stderr


def test_gnu89_inline_lapses_on_a_branch_that_has_mended_the_function(tmp_path):
    files = {"Makefile": LINK, "b.c": "", ".git/HEAD": "ref: refs/heads/old\n"}
    source = "inline int f(void) { return 0; }\nint main(void) { return f(); }\n"
    fixed(tmp_path, files | {"a.c": source}, "gnu89-inline")
    write_files(tmp_path, {".git/HEAD": "ref: refs/heads/new\n", "a.c": f"static {source}"})
    assert stored(str(tmp_path)) == ()


WERROR = "CFLAGS = -Werror=implicit-function-declaration -Werror=int-conversion\n"
UNDECLARED = "int f(void) { return getpid(); }\n"


@pytest.mark.parametrize(
    ("fix", "first", "later", "fault"),
    [
        ("relax-warning", "int *p = 1;", "int f(char *p) { int n = p; return n; }", "c.c:1. The"),
        ("relax-warning", UNDECLARED, 'double f(void) { return atof("1"); }', "Undeclared, atof"),
        ("relax-warning", UNDECLARED, UNDECLARED, None),
        ("fcommon", "int n;", "double n;", "in two. The definitions of n"),
    ],
)
def test_what_a_flag_hides_in_a_later_job_is_no_pass(tmp_path, fix, first, later, fault):
    makefile = f"{WERROR}all: app two\n{LINK}two: a.o c.o\n\t$(CC) -o two a.o c.o\n"
    sources = {"a.c": SHARED["a.c"], "b.c": f"{first}\nlong own;", "c.c": later}
    context = Project(tmp_path, {"Makefile": makefile, **sources}).failure("make")
    apply_plan(next(plan for plan in propose(context) if plan.id == fix), context, print)
    for _ in "compiles", "has nothing to do":
        run = start(command_request(["make"], str(tmp_path)), os.environ, Terminal())
        assert ended(run) == "passed"
        found = false_pass(run)
        assert fault in found.cause.summary if fault else not found


def test_a_rename_spares_copies_and_unbuilt_callers_of_the_librarys_function(tmp_path):
    files = {
        "Makefile": "a.o:\n",
        "a.c": OWN,
        "backup/a.c": OWN,
        "t.cc": "auto n = getline(cin, s);",
    }
    files |= {"tool.c": "int f() { return getline(0, 0, stdin); }", "t.c": "int n = getline(0, 1);"}
    plans = propose(Project(tmp_path, files).failure("make"))
    plan = next(plan for plan in plans if plan.id == "clashing-declaration")
    assert {os.path.relpath(step.path, tmp_path) for step in plan.steps} == {"a.c", "t.c"}
    assert not plan.is_guess


def test_a_rename_that_a_source_outside_the_project_must_follow_is_a_guess(tmp_path):
    write_files(tmp_path, {"common/m.c": "int main() { return getline(0, 1); }"})
    files = {"Makefile": "m: a.o ../common/m.o\n\t$(CC) -o $@ $^\n", "a.c": OWN}
    assert is_guess(tmp_path / "app", "clashing-declaration", files)


@pytest.mark.parametrize(("value", "is_cut"), [("0xff", False), ("300", True)])
def test_a_constant_that_does_not_fit_is_not_accepted(tmp_path, value, is_cut):
    files = {"Makefile": "a.o:\n", "a.cc": f"signed char a[] = {{{value}}};"}
    assert is_guess(tmp_path, "accept-old-code", files) == is_cut
    assert any(other_dialect(Project(tmp_path, {}).failure("make"))) != is_cut


@pytest.mark.parametrize(("name", "is_empty"), [("x", False), ("x_warnings", True)])
def test_a_library_of_headers_need_compile_nothing(tmp_path, name, is_empty):
    write_files(tmp_path, {"CMakeLists.txt": f"add_library({name} INTERFACE)", "m.c": ""})
    build = locate(Step("configure", ("cmake", "-S", ".", "-B", "b"), str(tmp_path)), {})
    assert compiled_nothing(build, str(tmp_path)) == is_empty


def test_what_includes_an_edited_header_is_compiled_again(tmp_path):
    files = {"u.h": "#ifdef B\nuint8_t n;\n#endif\n", "a.c": '#include "u.h"\n' + MAIN}
    files |= {"Makefile": LINK, "b.c": '#define B\n#include "u.h"\n'}
    project = Project(tmp_path, files)
    context = project.failure("make")
    edit = EditFile(str(tmp_path / "u.h"), "test", files["u.h"].encode(), b"")
    apply_plan(Plan("test", "A test", (edit,)), context, print)
    assert "-o a.o" in project.shell("make").stdout


def test_an_object_without_its_source_is_not_the_builds_own(tmp_path):
    makefile = ".SECONDARY:\nm: a.o vendor.o\na.o vendor.o: %.o: %.c\n\tcc -c $<\n"
    write_files(tmp_path, {"Makefile": makefile, "a.c": "", "a.o": "", "vendor.o": ""})
    build = locate(Step("build", ("make",), str(tmp_path)), {})
    assert [os.path.basename(path) for path in build.own_targets if ".o" in path] == ["a.o"]


@pytest.mark.parametrize(("recipe", "is_false"), [("cc -o build/m m.c", True), ("doxygen", False)])
def test_a_folder_with_the_only_targets_name_is_no_build(tmp_path, recipe, is_false):
    write_files(tmp_path, {"Makefile": f"build:\n\t{recipe}\n", "m.c": MAIN, "build/keep": ""})
    run = start(command_request(["make"], str(tmp_path)), os.environ, Terminal())
    assert ended(run) == "passed"
    assert bool(false_pass(run)) == is_false


@pytest.mark.parametrize(
    ("own", "old", "differs"),
    [
        ("lerp(T t, T a, T b)", 17, True),
        ("lerp(T a, T b, T t)", 17, False),
        ("clamp(T low, T a, T high)", 14, True),
        ("clamp(T low, T a, T high)", 17, False),
    ],
)
def test_a_standard_is_a_guess_if_it_adds_a_namesake_with_another_order(
    tmp_path, own, old, differs
):
    source = (
        f"namespace std {{}}\nusing namespace std;\ntemplate <class T> T {own} {{ return a; }}\n"
    )
    source += "consteval int f() { return 1; }\n"
    files = {"Makefile": f"CXXFLAGS = -std=c++{old}\na.o:\n", "a.cc": source}
    assert is_guess(tmp_path, "language-standard", files) == differs


@pytest.mark.parametrize(("rest", "is_false"), [("", True), (" || echo none", False)])
def test_a_script_whose_compiler_is_missing_is_no_build(tmp_path, rest, is_false):
    write_files(tmp_path, {"b.sh": f"g++-1.8 -o m m.c{rest}\necho Done\n", "m.c": MAIN})
    run = start(command_request(["sh", "b.sh"], str(tmp_path)), os.environ, Terminal())
    ended(run)
    assert bool(findings_of_run(run).failures) == is_false
    assert run.status() == ("failed" if is_false else "passed") and not false_pass(run)


def test_a_program_that_a_recipe_writes_outside_the_project_was_compiled(tmp_path):
    project = Project(tmp_path / "p", {"Makefile": "all:\n\tcc -o ../app m.c\n", "m.c": MAIN})
    build = locate(Step("build", ("make",), str(tmp_path / "p")), os.environ)
    assert compiled_nothing(build, build.build_folder)
    project.shell("make")
    assert not compiled_nothing(build, build.build_folder)


@pytest.mark.parametrize("own", ["", "#define MINE\n"])
def test_an_edit_of_a_template_spares_the_users_copy_of_it(tmp_path, own):
    declared = "int getline(char *, int);\n"
    files = {
        "Makefile": "a.o: config.h\nconfig.h: config.def.h\n\tcp config.def.h $@\n",
        "config.def.h": declared,
        "config.h": declared + own,
        "a.c": '#include <stdio.h>\n#include "config.h"\nint getline(char *s, int n) { return 0; }',
    }
    context = (project := Project(tmp_path, files)).failure("make")
    plan = next(plan for plan in propose(context) if plan.id == "clashing-declaration")
    assert plan.is_guess == bool(own)
    apply_plan(plan, context, print)
    edited = (tmp_path / "config.h").read_text()
    os.utime(tmp_path / "config.def.h", (later := time.time() + 1, later))
    said = project.answer("--json", "make")["overwritten"]
    assert edited.endswith(own) and bool(said) == bool(own)
    assert [path.read_text() for path in tmp_path.rglob("config.h.aside")] == [edited] * bool(own)


def test_an_edit_of_a_cmake_script_keeps_what_it_generates_among_the_sources(tmp_path):
    lists = (
        "project(p NONE)\nconfigure_file(s.in ${CMAKE_SOURCE_DIR}/s.h)\nmessage(FATAL_ERROR no)\n"
    )
    project = Project(tmp_path, {"CMakeLists.txt": lists, "s.in": ""})
    context = project.failure("cmake", "-S", ".", "-B", "b")
    (tmp_path / "s.h").write_text("mine")
    mended = lists.replace("FATAL_ERROR", "STATUS")
    edit = EditFile(str(tmp_path / "CMakeLists.txt"), "mend it", lists.encode(), mended.encode())
    apply_plan(Plan("edit", "Edit", (edit,)), context, print)
    project.answer("--json", "cmake", "-S", ".", "-B", "b")
    assert [path.read_text() for path in tmp_path.rglob("s.h.aside")] == ["mine"]
