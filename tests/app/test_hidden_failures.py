"""A command that exits with 0 has failed if a failure in its log was never made good."""

from contextlib import closing

import pytest

from buildmedic.core.analysis.findings import Failure, HiddenFailure
from buildmedic.core.app.examining.false_pass import false_pass
from buildmedic.core.app.examining.reading import findings_of_run
from buildmedic.core.app.examining.unrecovered import unrecovered
from support.fixing import MAIN, Project
from support.live import start_build
from support.projects import eventually, write_files

PROBE = "echo 'int f(); int main() { f(); }' | cc -x c -"
OLD = "cc -o old one/b.c; touch -t 202001010000 old"
FILES = {
    "gen.py": "raise ValueError('no')\n",
    "gen_caught.py": "import traceback\ndef f():\n try: 1/0\n except: traceback.print_exc()\nf()",
    "old.mk": "old: one/bad.c\n\t-@$(CC) -o $@ $<\n",
    "one/Makefile": "a.o:\nb.o:\nneedy.o program: absent.h\nclean:\n\tfalse\ncheck:\n\tfalse\n",
    "one/a.c": "#ifndef OK\nint n = m;\n#endif\n",
    "one/b.c": MAIN,
    "one/bad.c": "int main() { return m; }\n",
    "nvcc": "echo \"nvcc fatal   : Unsupported gpu architecture 'sm_35'\"; exit 1\n",
    "pip": "echo 'error: subprocess-exited-with-error'; python3 gen.py; exit 1\n",
    "two/Makefile": "a.o:\n",
    "two/a.c": MAIN,
    "optional-program.mk": "x: one/bad.c\n\t-$(CC) -o $@ $<\n",
    "ended.mk": "slow:\n\t@kill $$PPID; exec sleep 9\n",
    "if.mk": "all:\n\tif false; then $(MAKE) -C one; fi\n",
    "one/go.sh": 'cd "$(cd "$(dirname "$0")" && pwd)"\nmake -j"$(nproc)" >log 2>&1\necho done\n',
    "gen-version.sh": "git-0 describe || echo 1\n",
    "nothing.mk": "all:\n",
    "minus.mk": "all:\n\t-$(MAKE) -C one\n\t-$(CC) -c one/a.c\n",
    "optional.mk": "all:\n\t$(MAKE) -C one || true\n",
    "check.mk": "cmTC_1f.dir/a.o:\n\t$(CC) -c one/a.c\n",
    "ignore.mk": ".IGNORE:\nall: one/a.o two/a.o\n",
    "mixed.mk": "all:\n\t-false\n\t$(MAKE) -C one; echo done\n\t-false\n",
    "build.ninja": "rule cc\n  command = cc -c $in -o $out\nbuild n.o: cc one/a.c\n",
    "CMakeLists.txt": "message(FATAL_ERROR no)\n",
    "old.log": "one/a.c:2:9: error: no\nmake: *** [Makefile:1: a.o] Error 1\n",
}


@pytest.mark.parametrize(
    ("script", "jobs"),
    [
        ("make -C one 2>&1 | tee log", ["a.o"]),
        ("cd one; make; make b.o; echo Build complete", ["a.o"]),
        ("for d in one two; do make -C $d; done", ["a.o"]),
        ("make -C one; echo '100% tests passed, 0 tests failed out of 1'", ["a.o"]),
        ("make -C one needy.o; make -C two", [None]),
        ("make -C one check; make -C two", ["check"]),
        ("make -C one program; make -C two", [None]),
        ("make -C one check | cat", ["check"]),
        ("make -f ended.mk; echo built", ["slow"]),
        ("make -f ended.mk; echo made > slow", []),
        ("true | cc --version; echo 'make: *** wait: No child processes.  Stop.'", [None]),
        ("make -C one; echo 'Step 2: install'; echo Build succeeded.", ["a.o"]),
        ("python3 -c 'import os; os.system(\"make -C one\")'; echo Successfully installed a", []),
        ("make -f mixed.mk", ["a.o"]),
        ("ninja | cat", ["n.o"]),
        ("cmake -S . -B build; true", [None]),
        ("cmake --build b; echo done", [None]),
        ("cmake --build b --target clean || true; cc -o app one/b.c", []),
        ("PATH=/none; meson setup b; meson compile -C b; echo done", [None, None]),
        ("PATH=.:$PATH; chmod +x pip; pip install . | tee log", [None]),
        ("PATH=.:$PATH; chmod +x pip; pip install other; cc -o app one/b.c", []),
        ("cc -c one/a.c; cc -c one/b.c", [None]),
        ("cc -o good one/b.c\ncc -o bad one/bad.c\necho finished", [None]),
        ("cd one; for p in bad b; do cc -o $p $p.c; done", [None]),
        ("cc -o app one/bad.c\ncc -o app one/b.c", []),
        ("cc -o has one/bad.c && X=1\ncc -o app one/b.c", []),
        (f"if {PROBE} -o /dev/null; then :; fi\ncc -o app one/b.c", []),
        (f"if {PROBE} -o has; then :; fi\ncc -o app one/b.c", []),
        ("cd one; touch -t 202001010000 a.o\ncc -c a.c\ncc -o app b.c", [None]),
        ("cd one; for f in a b; do cc -c $f.c; done\ncc -o app *.o", [None]),
        ("cd one; cc -c a.c || echo none\nfor f in b; do cc -c $f.c; done\ncc -o app *.o", []),
        ("sh nvcc -o app k.cu\necho Done", [None]),
        ("if sh nvcc -o app k.cu; then :; fi", []),
        ("make -i -C one", ["a.o"]),
        ("make -f ignore.mk", ["one/a.o"]),
        ("make -f minus.mk", []),
        ("cc -c one/a.c || echo none; cc -c one/b.c; ar rc x.a b.o", []),
        ("cc -c one/a.c; cc -c one/b.c; ar rc x.a b.o", [None]),
        ("make -f check.mk | cat", []),
        ("make -C one 2>&1 | sed 's/^/1: /'; echo '1/1 Test #1: t ...   Passed    0.1 sec'", []),
        ("make -f optional.mk", []),
        ("make -C one || true", ["a.o"]),
        ("make -i -C one b.o check", []),
        ("cd one; make; make CFLAGS=-DOK", []),
        ("cd one; make || make b.o", []),
        ("cd one; if ! make; then make b.o; fi", []),
        ("make -C one || echo building without one", []),
        ("make -C one || make -f nothing.mk", []),
        ("make -C one || true; make -C two || make -f nothing.mk", ["a.o"]),
        ("make -C one; make -f nothing.mk", ["a.o"]),
        ("make -C one; make -C two || make -f nothing.mk", ["a.o"]),
        ("make -C two b.o || make -C one; make -f nothing.mk", ["a.o"]),
        ("make -C one clean; make -C none; make -C two", []),
        ("cc -c one/a.c; cc -o app one/b.c", [None]),
        ("cc -o x one/bad.c; if [ -x x ]; then :; fi; cc -o app one/b.c", []),
        ("cc -o x one/bad.c && echo ok; cc -o app one/b.c && echo ok", [None]),
        ("cc -o x one/bad.c || echo build failed; cc -o app one/b.c", [None]),
        ("C=cc; b() { $C $FLAGS -o $1 one/$1.c; }; b bad; b b", [None]),
        ("cp one/bad.c config.c; touch -t 202001010000 *.c; cc -c config.c; cc one/b.c", [None]),
        (f"{OLD}; cc -o old one/bad.c || true; cc -o app one/b.c", [None]),
        (f"{OLD}; g++-0.1 -o old one/b.c; echo done", [None]),
        (f"{OLD}; make -f old.mk", ["old"]),
        (f"{OLD}; make -f old.mk CC=gcc-0.1", [None]),
        (f"{OLD}; gcc-0.1 -o old one/b.c || true", [None]),
        (f"{OLD}; gcc-0.1 -o old one/b.c || cc -o old one/b.c", []),
        ("cc -std=c99x -o x one/b.c; cc -o app one/b.c", [None]),
        ("cc -o x absent.c; cc -o app one/b.c", [None]),
        ("cc -o x one/b.c -lnope; cc -o app one/b.c", [None]),
        ("python3 gen.py > t.h; cc -o app one/b.c", [None]),
        ("python3 gen.py > t.h || cp old.log t.h; cc -o app one/b.c", []),
        ("python3 gen_caught.py; cc -o app one/b.c", []),
        ("./make-docs.sh; cc -fsyntax-only one/a.c; cc -o app one/b.c", []),
        ("sh gen-version.sh > v.h; cc -o app one/b.c", []),
        ("PATH=/none scons; cc -o app one/b.c", [None]),
        ("sh compile.sh; cc -o app one/b.c", [None]),
        ("xcc-0 -o x one/b.c; cc -o app one/b.c", [None]),
        ("mkdir out; mkae; echo done", [None]),
        ("python3 -c pass; absent-notifier; echo done", []),
        ("if cc one/bad.c -o t; then :; fi; make -f nothing.mk", []),
        (f"if {PROBE}; then :; fi; make -f nothing.mk", []),
        (f"{OLD}; cc one/bad.c -o t && X=1; [ -e old ] || cc -o old one/b.c", []),
        ("./absent-gen > t.h; cc -o app one/b.c", [None]),
        ("PATH=/none re2c -o t.c t.re; absent-doxygen; cc -o app one/b.c", [None]),
        ("absent-doxygen; git-0 describe; cc -o app one/b.c", []),
        ("./configure; cc -o app one/b.c", [None]),
        ("echo 'int n = m;' > t.c; cc -c t.c; rm t.c", []),
        ("cat old.log", []),
    ],
)
def test_a_hidden_failure_counts_unless_it_was_excused_or_made_good(tmp_path, script, jobs):
    with closing(start_build(write_files(tmp_path, FILES), "sh", "-c", script)) as session:
        assert eventually(session.run.ending).exit_code == 0
        assert [each.job for each in findings_of_run(session.run).failures] == jobs
        assert session.run.status() == ("failed" if jobs else "passed")


@pytest.mark.parametrize(
    ("script", "sign"),
    [
        (f"{OLD}; cc -o old one/bad.c 2>log || true", "old is still older than bad.c"),
        (f"{OLD}; make -f old.mk >/dev/null 2>&1; true", "old is still older than bad.c"),
        ("cc -o app one/b.c; make -C one >log 2>&1; echo done", "undeclared"),
        ("cc -o app one/bad.c 2>/dev/null || true", "nothing was compiled"),
        ("cc -o has one/bad.c 2>/dev/null || true; cc -o app one/b.c 2>log; true", None),
        ("cc -o x one/bad.c 2>log; cc -o app one/b.c", "x was not made"),
        ("cc -o x one/bad.c 2>/dev/null && X=1; rm -f x", None),
        ("cc -o x one/bad.c 2>log; grep error log; cc -o app one/b.c", None),
        ("cc one/b.c; make -C one 2>/dev/null; echo done", "a.o was not made"),
        ("make -C one 2>&1 | head -1", "a.o was not made"),
        ("said=$(make -C one 2>&1); echo done", "a.o was not made"),
        ("if make -C one >log 2>&1; then echo good; else echo bad; fi", "undeclared"),
        ("make -C one 2>/dev/null || make -C two", None),
        ("cc -o x one/bad.c 2>&1 | grep warning; true", "x was not made"),
        ("exec 2>/dev/null; eval cc -o x one/bad.c; echo done", "x was not made"),
        ("(cmake -B b; cmake --build b) >/dev/null 2>&1; echo done", "b has no makefile"),
        ("make -C two 2>/dev/null; gzip two/a.o", None),
        ("f() { shift; cc -o $1 one/b.c 2>log; }; f x app; true", None),
        ("sh one/go.sh", "undeclared"),
        ("if [ -d one ]; then make -C one >log 2>&1; fi; true", "undeclared"),
        ("cd one || exit; make -j $(nproc) 2>/dev/null; echo done", "a.o was not made"),
        ("make -C two -v; make -C two --help; true", None),
        ("make -f if.mk | cat", None),
        ("make -C two 2>/dev/null; rm two/*.o", None),
        ("make -f optional-program.mk 2>/dev/null; echo done", None),
        ("make -f minus.mk >log 2>&1; echo done", None),
        (f"{OLD}; make -n -f old.mk >log 2>&1; true", None),
        (f'{OLD}; if [ -n "$1" ]; then cc -o old one/b.c 2>log; fi', None),
    ],
)
def test_a_failure_whose_errors_went_elsewhere_is_found(tmp_path, script, sign):
    write_files(tmp_path, FILES | {"a.c": MAIN})
    with closing(start_build(tmp_path, "sh", "-c", script)) as session:
        assert eventually(session.run.ending).exit_code == 0
        found = false_pass(session.run)
    assert sign in found.cause.summary if sign else not found


def test_a_source_saved_just_before_the_run_is_not_taken_for_a_check(tmp_path, monkeypatch):
    monkeypatch.setattr("buildmedic.core.app.examining.unrecovered.FILE_CLOCK_LAG", 60)
    write_files(tmp_path, FILES)
    with closing(start_build(tmp_path, "sh", "-c", f"{OLD}; make -f old.mk")) as session:
        eventually(session.run.ending)
    failure = Failure(1, "", "", "one/bad.c", 1, job="old", tool="compiler")
    assert unrecovered(session.run, [HiddenFailure(failure, "ignored")]) == {1}


def test_repair_builds_what_make_passes_over_for_its_date_in_the_future(tmp_path):
    project = Project(tmp_path, {"Makefile": "app: app.o\n", "app.c": MAIN})
    project.shell("sh", "-c", "make; touch -d tomorrow app.o app; sleep 0.02")
    assert project.answer("repair", "--yes", "--json", "make")["repairs"] == []
    (tmp_path / "app.c").write_text("int main(void) { return 7; }\n")
    assert project.answer("repair", "--yes", "--json", "make")["status"] == "passed"
    assert project.shell("./app", check=False).returncode == 7


def test_repair_mends_what_a_pipe_hides(tmp_path):
    files = {"Makefile": "app: a.o b.o\n\t$(CC) -o app a.o b.o\n", "b.c": "int n;\n"}
    script = {"build.sh": "make 2>&1 | tee log\n", "a.c": "int n;\n" + MAIN}
    project = Project(tmp_path, files | script)
    done = project.buildmedic("sh", "build.sh")
    assert done.returncode == 0 and "failed (although it exited with 0)" in done.stdout
    assert project.answer("repair", "--yes", "--json", "sh", "build.sh")["status"] == "passed"
    project.shell("./app")


@pytest.mark.parametrize(
    ("folder", "program", "others", "status"),
    [
        ("quince-1.2", "quince", "b", "failed"),
        ("quince-master", "quince", "b", "failed"),
        ("quince-1.2", "extra", "b", "passed"),
        ("quince-1.2", "extra", "", "failed"),
    ],
)
def test_the_main_program_is_never_optional(tmp_path, folder, program, others, status):
    files = {
        "Makefile": f"all: {others}\n\t-cd src && $(MAKE)\nb: b.o\n",
        "b.c": "int main(void) { return 0; }\n",
        "src/Makefile": f"{program}: a.o\n\t$(CC) -o $@ $^\n",
        "src/a.c": "int f(void);\nint main(void) { return f(); }\n",
    }
    assert Project(tmp_path / folder, files).answer("--json", "make")["status"] == status


@pytest.mark.parametrize(("others", "is_green"), [("", False), ("b", True)])
def test_an_ignored_link_of_the_only_program_counts_even_in_silence(tmp_path, others, is_green):
    files = {
        "Makefile": f"all: app {others}\napp: a.o\n\t-$(CC) -o app a.o 2>/dev/null\nb: b.o\n",
        "a.c": "int f(void);\nint main(void) { return f(); }\n",
        "b.c": "int main(void) { return 0; }\n",
    }
    remark = Project(tmp_path, files).answer("--json", "make", "-s")["remark"]
    assert remark is None if is_green else "app was not made" in remark["summary"]


@pytest.mark.parametrize(("target", "redirection"), [("app", ""), ("all", "2>/dev/null")])
def test_so_does_one_that_names_its_inputs_first(tmp_path, target, redirection):
    files = {
        "Makefile": f"{target}: a.c b.o\n\t-$(CC) a.c b.o -o app {redirection}\n",
        "a.c": "int f(void);\nint main(void) { return f(); }\n",
        "b.c": "",
    }
    answer = Project(tmp_path, files).answer("--json", "make")
    said = answer["remark"]["summary"] if redirection else answer["first_error"]["text"]
    assert ("app was not made" if redirection else "undefined reference") in said


@pytest.mark.parametrize(("extra", "status"), [("", "passed"), ("-lnope", "failed")])
def test_a_script_that_calls_the_linker_itself(tmp_path, extra, status):
    script = f"cc -c k.c\nld k.o {extra} -o kernel\necho done\n"
    project = Project(tmp_path, {"build.sh": script, "k.c": "void _start(void) {}\n"})
    assert project.answer("--json", "sh", "build.sh")["status"] == status
