"""A build that compiles nothing after an edit says so, whatever its rules have missed."""

import json
import os
import shutil

import pytest

from support.fixing import Project
from support.projects import write_files

SOURCES = {
    "m.c": '#include "v.h"\nint f(void);\nint main(void) { return V + f(); }\n',
    "f.c": "int f(void) { return 0; }\n",
    "inc/v.h": "#ifndef V\n#define V 1\n#endif\n",
}
PLAIN = "CFLAGS = -Iinc\nm: m.o f.o\n"
NINJA = "rule cc\n  command = cc -Iinc $in -o $out\nbuild m: cc m.c f.c\n"
EDITED = "int f(void) { return 1; }\n"


def put_back(folder):
    (folder / "old").write_text(EDITED)
    os.utime(folder / "old", (1e9, 1e9))
    (folder / "old").rename(folder / "f.c")


def writing(name, text):
    return lambda folder: (folder / name).write_text(text)


CASES = {
    "no prerequisite": ("m:\n\tcc -Iinc m.c f.c -o m\n", "f.c", writing("f.c", EDITED)),
    "old time": (PLAIN, "f.c", put_back),
    "new flags": (PLAIN, "Makefile", writing("Makefile", f"{PLAIN}CFLAGS += -DV=2\n")),
    "no depfile": (NINJA, "v.h", writing("inc/v.h", "#define V 2\n")),
}


@pytest.mark.parametrize("case", CASES)
def test_an_overlooked_edit_is_named_and_repair_takes_it_in(tmp_path, case):
    rules, name, edit = CASES[case]
    tool, file = ("ninja", "build.ninja") if rules == NINJA else ("make", "Makefile")
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    project = Project(tmp_path, SOURCES | {file: rules})
    project.shell("sh", "-c", f"{tool} && sleep 0.02")
    edit(tmp_path)
    answer = project.answer("--json", tool)
    assert answer["status"] == "passed"
    assert answer["remark"]["summary"] == f"Nothing was compiled after the change of {name}."
    project.answer("repair", "--yes", "--json", tool)
    assert project.shell("./m", check=False).returncode == 2


def test_an_error_that_old_products_had_hidden_ends_the_repair_and_stays(tmp_path):
    project = Project(tmp_path, SOURCES | {"Makefile": PLAIN})
    project.shell("sh", "-c", "make && sleep 0.02 && echo 'int f = oops;' > f.c")
    os.utime(tmp_path / "f.c", (1e9, 1e9))
    answer = json.loads(project.buildmedic("repair", "--yes", "--json", "make").stdout)
    assert (answer["repair"]["status"], answer["first_error"]["file"]) == ("stuck", "f.c")
    assert "oops" in project.shell("make", check=False).stderr


@pytest.mark.parametrize(
    ("name", "goal"), [("README", "all"), ("tests/t.c", "all"), ("f.c", "doc"), ("g.h", "all")]
)
def test_an_edit_that_the_command_need_not_take_in_gets_no_remark(tmp_path, name, goal):
    rules = f"{PLAIN}all: m g.h\ndoc:\ng.h: m\n\techo > $@\n"
    project = Project(tmp_path, SOURCES | {"Makefile": rules, "tests/t.c": ""})
    project.shell("sh", "-c", "make all && sleep 0.02")
    (tmp_path / name).write_text("\n")
    assert project.answer("--json", "make", goal)["remark"] is None


def test_an_object_whose_source_is_gone_is_no_pass_unless_it_came_ready_made(tmp_path):
    project = Project(tmp_path, SOURCES | {"Makefile": f"{PLAIN}f.o: f.h\n", "f.h": ""})
    project.answer("--json", "make")
    project.shell("sh", "-c", "sleep 0.02; mv f.c g.c")
    remark = project.answer("--json", "make")["remark"]
    assert remark["summary"] == "f.o is still linked, but its source is gone."
    os.utime(tmp_path / "f.o", (1e9, 1e9))
    (tmp_path / "g.c").unlink()
    assert project.answer("--json", "make")["remark"] is None


def test_new_flags_are_named_and_repair_takes_them_in(tmp_path):
    project = Project(tmp_path, SOURCES | {"Makefile": PLAIN})
    project.answer("--json", "make")
    remark = project.answer("--json", "make", "CPPFLAGS=-DV=2")["remark"]
    assert remark["summary"] == "Nothing was compiled after the change of CPPFLAGS."
    project.answer("repair", "--yes", "--json", "make", CPPFLAGS="-DV=2")
    assert project.shell("./m", check=False).returncode == 2


WHOLE = (
    "m: m.o lib/libf.a\n\t$(CC) -o m m.o -Wl,--whole-archive lib/libf.a -Wl,--no-whole-archive\n"
)
WHOLE += "lib/libf.a:\n\t$(MAKE) -C lib\n"
SUB_MAKE = {
    "Makefile": "m: m.o lib/libf.a\nlib/libf.a:\n\tcd lib; $(MAKE)\n",
    "m.c": "int f(void);\nint main(void) { return f(); }\n",
    "lib/Makefile": "all: f.o g.o\n\tar rcs libf.a $^\n",
    "lib/f.c": "int f(void) { return 0; }\n",
    "lib/g.c": "int g;\n",
}


def test_a_library_that_a_sub_make_makes_under_a_phony_target_follows_its_sources(tmp_path):
    project = Project(tmp_path, SUB_MAKE)
    project.shell("sh", "-c", "make && sleep 0.02")
    (tmp_path / "lib/f.c").write_text(EDITED)
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 1


def test_such_a_library_follows_a_fix_and_its_undo(tmp_path):
    project = Project(tmp_path, SUB_MAKE | {"lib/f.c": f"int g;\n{EDITED}", "Makefile": WHOLE})
    assert project.answer("repair", "--yes", "--json", "make")["status"] == "passed"
    project.undo()
    assert project.shell("make", check=False).returncode


def test_a_new_option_reaches_a_target_without_prerequisites(tmp_path):
    project = Project(tmp_path, SOURCES | {"Makefile": "m:\n\tcc -Iinc -DV=$(V) m.c f.c -o m\n"})
    project.answer("--json", "-DV=1")
    project.answer("repair", "--yes", "--json", "-DV=2")
    assert project.shell("./m", check=False).returncode == 2


def test_a_switch_counts_only_if_it_changes_the_commands(tmp_path):
    rules = f"{PLAIN}ifdef DEBUG\nCFLAGS += -DV=2\nendif\ninstall:\n\tcp m $(PREFIX)\n"
    rules += "f.o: f.c\n\t$(if $(LOUD),,@echo CC $@;)$(CC) -c f.c\n"
    project = Project(tmp_path, SOURCES | {"Makefile": rules})
    project.answer("--json", "make")
    assert project.answer("--json", "make", "PREFIX=/opt", "LOUD=1")["remark"] is None
    remark = project.answer("--json", "make", "DEBUG=1")["remark"]
    assert "after the change of the command for m.o" in remark["summary"]
    project.answer("repair", "--yes", "--json", "make", "DEBUG=1")
    assert project.shell("./m", check=False).returncode == 2


@pytest.mark.parametrize(
    ("rules", "edit"),
    [
        ("CFLAGS += -DV=$(ONE)\nONE = 2\n-include one.mk", "rm one.mk && touch f.c"),
        ("m: $(patsubst %.c,%.o,$(wildcard one.c))", "rm one.c"),
    ],
)
def test_repair_takes_in_a_command_that_has_changed_in_any_way(tmp_path, rules, edit):
    files = {"one.mk": "ONE = 1\n", "one.c": "int f(void) { return -1; }\n"}
    if "one.c" in rules:
        files["f.c"] = f"__attribute__((weak)) {EDITED}"
    project = Project(tmp_path, SOURCES | files | {"Makefile": f"{PLAIN}{rules}\n"})
    project.answer("--json", "make")
    assert project.answer("repair", "--yes", "--json", "make")["rebuilt"]["targets"] == 0
    project.shell("sh", "-c", edit)
    if "touch" not in edit:
        assert "the command for m" in project.answer("--json", "make")["remark"]["summary"]
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


def test_an_object_from_a_built_in_rule_for_assembly_is_made_again(tmp_path):
    files = {"v.s": '.data\n.globl v\n.include "v.inc"\n', "v.inc": "v: .long 1\n"}
    main = {"m.c": "extern int v;\nint main(void) { return v; }\n", "Makefile": "m: m.o v.o\n"}
    project = Project(tmp_path, files | main)
    project.shell("sh", "-c", "make && sleep 0.02 && echo 'v: .long 2' > v.inc")
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


@pytest.mark.parametrize("inputs", ["$^", "$<"])
def test_a_stray_precompiled_header_does_not_hide_an_edit(tmp_path, inputs):
    rules = f"m: m.o f.o\nm.o: m.c v.h\n\tgcc -c {inputs}\n"
    project = Project(tmp_path, SOURCES | {"Makefile": rules, "v.h": "#define V 1\n"})
    project.shell("gcc", "v.h")
    assert project.answer("--json", "make")["remark"] is None
    (tmp_path / "v.h").write_text("#define V 2\n")
    assert "an old v.h.gch" in project.answer("--json", "make")["remark"]["summary"]
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2
    assert project.answer("--json", "make")["remark"] is None


def test_a_file_that_the_assembler_embeds_is_an_input(tmp_path):
    source = 'extern char v;\nasm(".data\\nv: .incbin \\"v.txt\\"\\n.text");\n'
    main = f"{source}int main(void) {{ return v - '0'; }}\n"
    project = Project(tmp_path, {"Makefile": "m: m.o\n", "m.c": main, "v.txt": "1"})
    project.shell("sh", "-c", "make && sleep 0.02 && echo 2 > v.txt")
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


def test_a_file_that_a_command_names_is_an_input(tmp_path):
    files = {"Makefile": f"{PLAIN}CFLAGS += @flags.txt\n", "flags.txt": "-DV=1\n"}
    project = Project(tmp_path, SOURCES | files)
    project.shell("sh", "-c", "make && sleep 0.02 && echo -DV=2 > flags.txt")
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        ("m: m.o", "../common/a.h"),
        ("m: m.c\n\tcc -I../common $< -o $@", "a.h"),
        ("m: m.o\nm.o: | link\nlink:\n\tln -s ../common link", "link/a.h"),
    ],
)
def test_repair_takes_in_a_header_of_a_neighbouring_folder(tmp_path, rules, name):
    write_files(tmp_path, {"common/a.h": '#include "v.h"\n', "common/v.h": "#define V 1\n"})
    source = f'#include "{name}"\nint main(void) {{ return V; }}\n'
    project = Project(tmp_path / "app", {"Makefile": f"{rules}\n", "m.c": source})
    project.shell("sh", "-c", "make && sleep 0.02 && echo '#define V 2' > ../common/v.h")
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


@pytest.mark.parametrize("script", ["make -C src -j$(nproc)", "cd src\nmake"])
def test_a_script_whose_makefile_is_in_a_subfolder_takes_in_fixes_and_edits(tmp_path, script):
    shared = {name: f"int g;\n{SOURCES[name]}" for name in ("m.c", "f.c")}
    write_files(tmp_path / "src", SOURCES | shared | {"Makefile": PLAIN})
    project = Project(tmp_path, {"build.sh": f"set -e\n{script}\n"})
    assert project.answer("repair", "--yes", "--json", "sh", "build.sh")["status"] == "passed"
    (tmp_path / "src/inc/v.h").write_text("#define V 2\n")
    project.answer("repair", "--yes", "--json", "sh", "build.sh")
    assert project.shell("src/m", check=False).returncode == 2


def test_a_link_that_points_elsewhere_is_a_change(tmp_path):
    project = Project(tmp_path, SOURCES | {"Makefile": PLAIN, "two.h": "#define V 2\n"})
    project.shell("sh", "-c", "make && sleep 0.02 && ln -sf ../two.h inc/v.h")
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


def test_so_is_a_link_to_another_folder(tmp_path):
    files = {"Makefile": PLAIN.replace("inc", "board"), "two/v.h": "#define V 2\n"}
    project = Project(tmp_path, SOURCES | files)
    project.shell("sh", "-c", "ln -s inc board && make && sleep 0.02 && ln -sfn two board")
    project.answer("repair", "--yes", "--json", "make")
    assert project.shell("./m", check=False).returncode == 2


def test_a_repair_that_cannot_have_the_change_compiled_fails(tmp_path):
    project = Project(tmp_path, SOURCES | {"Makefile": f"all: inc\ninc:\n\t$(MAKE) m\n{PLAIN}"})
    project.shell("sh", "-c", "make m && sleep 0.02 && echo error >> f.c")
    done = project.buildmedic("repair", "--yes", "--json", "make")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")
