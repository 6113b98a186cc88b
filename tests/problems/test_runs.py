import os

import pytest

from buildmedic.core.app.problems.links import near_match
from support.projects import buildmedic, buildmedic_json, write_files
from support.running import detached, ended
from support.tools import program

WARNS = "int {}(void) {{ int spare; return 0; }}\n"


def warnings(folder, *command):
    problems = buildmedic_json(*command, cwd=folder)["problems"]
    return [(one["file"], one.get("new", False)) for one in problems]


def test_a_warning_lasts_until_its_file_is_compiled_again(tmp_path):
    files = {
        "Makefile": "CFLAGS = -Wall\nall: a.o b.o\n",
        "a.c": WARNS.format("a"),
        "b.c": "int b;\n",
    }
    ended(detached("make -s", write_files(tmp_path, files)))  # nobody looks at the first run
    (tmp_path / "b.c").write_text(WARNS.format("b"))
    assert warnings(tmp_path, "make", "-s") == [("b.c", True), ("a.c", False)]
    (tmp_path / "a.c").write_text("int a;\n")
    assert warnings(tmp_path, "make", "-s") == [("b.c", False)]
    quickfix = buildmedic("explain", "--quickfix", cwd=tmp_path).stdout
    assert quickfix.startswith(f"{tmp_path}/b.c:1:19: warning: unused variable")
    assert warnings(tmp_path, "make", "-sB", "CFLAGS=") == []


def test_brief_only_counts_a_warning_of_an_earlier_build(tmp_path):
    write_files(tmp_path, {"Makefile": "CFLAGS = -Wall\nall: a.o\n", "a.c": WARNS.format("a")})
    first, second = (buildmedic("--brief", "make", cwd=tmp_path).stdout for _ in range(2))
    assert "unused variable" in first
    assert "1 warning" in second
    assert "unused variable" not in second


def test_a_line_that_is_cut_shows_no_part_of_a_secret(tmp_path):
    secret = "Zq8xKd93LmPw72VbNc41RtYh"
    (tmp_path / ".env").write_text(f"API_TOKEN={secret}")
    starts = (f"a.c:{n}:1: error: " for n in range(1, 4))
    lines = [
        f"{x.ljust(n, 'x')} {secret}{' y' * 200}"
        for x, n in zip(starts, (250, 590, 606), strict=True)
    ]
    (tmp_path / "log").write_text("\n".join(lines))
    for style in ("--brief",), ():
        assert "Zq8" not in buildmedic("explain", *style, "log", cwd=tmp_path).stdout


def test_annotations_outlive_the_folder_of_the_build(tmp_path):
    (tmp_path / "gone").mkdir()
    environment = {**os.environ, "GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path)}
    script = f"rmdir ../gone; echo '{tmp_path}/a.c:1:1: error: bad'; exit 1"
    done = buildmedic("sh", "-c", script, cwd=tmp_path / "gone", env=environment)
    assert "::error file=a.c,line=1" in done.stdout


def test_a_warning_goes_with_its_source_and_a_mended_error_is_fixed(tmp_path):
    files = {"Makefile": "CFLAGS = -Wall\n", "a.c": WARNS.format("a")}
    write_files(tmp_path, {**files, "b.c": "int b = x;\nint c = y;\n"})
    assert buildmedic("make", "a.o", "b.o", cwd=tmp_path).returncode
    (tmp_path / "a.c").unlink()
    (tmp_path / "b.c").write_text("int b;\nint c = y;\n")
    answer = buildmedic_json("--json", "make", "b.o", cwd=tmp_path)
    assert [[one["line"] for one in answer[key]] for key in ("fixed", "problems")] == [[1], [2]]


def test_an_undefined_reference_has_a_line_and_a_near_match(tmp_path):
    files = {
        "Makefile": "app: main.o sum.o\n\t$(CXX) -o app $^\n",
        "main.cc": "int total(long);\nint main() {\n  return total(1) + total(2);\n}\n",
        "sum.cc": "int total(int) { return 1; }\n",
    }
    done = buildmedic("--brief", "make", cwd=write_files(tmp_path, files))
    assert (done.returncode, done.stderr) == (2, "")
    assert "At main.cc:3:10. Did you mean `total(int)`?" in done.stdout
    assert "1 error" in done.stdout
    assert "-o app" not in done.stdout
    assert "-o app" in open(done.stdout.split()[-1]).read()  # noqa: SIM115


def test_an_undefined_call_need_not_be_indented(tmp_path):
    files = {"Makefile": "a: a.o\n", "a.c": "void f(int);\nint main()\n{\nf(1);\n}\n"}
    assert "a.c:4:1" in buildmedic("--brief", "make", cwd=write_files(tmp_path, files)).stdout


@pytest.mark.parametrize(
    ("symbol", "match"),
    [
        ("db::Table::size()", "db::Table::size() const"),
        ("db::Table::flush(int)", "db::flush(int)"),
        ("db::Table::compress()", "db::Table::compres()"),
        ("checksum(char const*)", "checksum"),
        ("db::Index::size()", None),
        ("checksum", None),
    ],
)
def test_a_near_match_is_a_likely_slip(symbol, match):
    defined = {"db::Table::size() const", "db::flush(int)", "db::Table::compres()", "checksum"}
    assert near_match(symbol, defined) == match


def test_json_keeps_text_readable_and_brief_stays_bounded(tmp_path):
    log = "".join(f"größe.c:{n}:1: error: {'ü' * 900} {n}\n" for n in range(1, 200))
    (tmp_path / "log").write_text(log)
    assert '"file": "größe.c"' in buildmedic("explain", "--json", "log", cwd=tmp_path).stdout
    assert len(buildmedic("explain", "--brief", "log", cwd=tmp_path).stdout.encode()) < 5000


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_error_in_a_template_is_placed_in_the_file_that_changed(tmp_path, compiler):
    header = "template <class T> int size(T t) {\n  return t.n;\n}\n"
    write_files(tmp_path, {"t.h": header, "a.cc": '#include "t.h"\n'})
    command = program(compiler), "-fsyntax-only", "a.cc"
    ended(detached(" ".join(map(str, command)), tmp_path))
    for name, text, line in ("a.cc", '#include "t.h"\n\nint n = size(1);', 3), ("t.h", header, 2):
        (tmp_path / name).write_text(text)
        (problem,) = buildmedic_json(*command, cwd=tmp_path)["problems"]
        assert (problem["file"].removeprefix("./"), problem["line"]) == (name, line)


def test_the_warnings_of_a_failed_compile_do_not_outlast_it(tmp_path):
    files = {"Makefile": "CFLAGS = -Wall\nall: a.o\n", "w.h": WARNS.format("w")}
    write_files(tmp_path, {**files, "a.c": '#include "w.h"\nint b = x;\n'})
    assert "warning" in buildmedic("--brief", "make", "-s", cwd=tmp_path).stdout
    (tmp_path / "a.c").write_text("int b;\n")
    assert warnings(tmp_path, "make", "-s") == []
