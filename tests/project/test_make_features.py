"""The makefile reader against `make -n`: it gives the same command, or says that it cannot tell."""

import shlex

import pytest

from buildmedic.core.command.calls import Call
from buildmedic.core.project.systems.make.reader import Makefile
from buildmedic.core.project.systems.make.side_effects import destroyed
from buildmedic.core.project.systems.make.targets import Targets
from support.projects import write_files
from support.systems import build_of, run

RULE = "a.o: a.c\n\tcc $(F) -c $<\n"
UNDECIDED = "ifeq ($(shell echo y),y)\n"
# Each has a makefile, and perhaps arguments and variables.
UNDERSTOOD = {
    "realpath": (f"ifneq ($(realpath /no/such),)\nF = -DWRONG\nendif\n{RULE}",),
    "built-in variables": ("a.o: a.c\n\t$(COMPILE.cpp) $(OUTPUT_OPTION) $<\n",),
    "built-in link": ("a.o: a.c\n\t$(LINK.cc) $^\n",),
    "built-in rule": ("COMPILE.c = cc -DOWN -c\na.o:\n",),
    "no built-in variables": ("MAKEFLAGS += -R\na.o: a.c\n\tcc $(CXX) -c $<\n",),
    "level": (f"F = -DL=$(MAKELEVEL)\n{RULE}",),
    "home": (f"F = -I$(wildcard ~/inc)\n{RULE}", [], {"HOME": "."}),
    "include folder": (f"-include more.mk\n{RULE}", ["-I", "inc"]),
    "environment wins": (f"F = -DFILE\n{RULE}", ["-e"], {"F": "-DENV"}),
    "MAKEFLAGS": (f"F = -DFILE\n{RULE}", [], {"MAKEFLAGS": r"k -- F=-DA\ -DB"}),
    "reference in the environment": (f"X = -DX\n{RULE}", [], {"F": "$(X)"}),
    "undefine": (f"F = -DOLD\nundefine F\n{RULE}",),
    "private": (f"all: private F = -DALL\nall: a.o\n{RULE}",),
    "private everywhere": (f"private F = -DTOP\n{RULE}",),
    "override define": (f"override define F\n-DFILE\nendef\n{RULE}", ["F=-DLINE"]),
    "trailing blank": (f"D = inc # why\nF = -I$(D)/x\n{RULE}",),
    "two recipes": (f"a.o: b.c\n\tcc -DFIRST -c $<\n{RULE}",),
    "one shell": (".ONESHELL:\na.o: a.c\n\tcd inc\n\tcc -c ../a.c\n",),
    "recipe prefix": (".RECIPEPREFIX = >\na.o: a.c\n>cc -DOWN -c $<\n",),
    "settings in a .d file": (f"include flags.d\n{RULE}",),
    "rule in a variable": ("R = a.o: b.c\n$(R)\n\tcc -c $<\n",),
    "parts of names": ("a.o: a.c inc/more.mk\n\tcc -D$* $(^F) $(basename .x) $(suffix .y)\n",),
}
BEYOND_IT = {
    "version": f"ifeq ($(MAKE_VERSION),)\nF = -DOLD\nendif\n{RULE}",
    "second expansion": ".SECONDEXPANSION:\nS_a.o = b.c\n%.o: $$(S_$$@)\n\tcc -c $<\n",
    "shell": f"F = $(shell echo -DX)\n{RULE}",
    "included by an unknown name": f"include $(shell echo inc/more.mk)\n{RULE}",
    "included after it is made": f"{RULE}-include made.mk\nmade.mk: ; echo F=-DX > $@\n",
    "double colon": "a.o:: a.c\n\tcc -c $<\na.o:: b.c\n\tcc -c $<\n",
    "undecided prerequisite": f"a.o: a.c\n\tcc $^\n{UNDECIDED}a.o: b.c\nendif\n",
    "undecided definition": f"{UNDECIDED}X = 1\nendif\nifdef X\nF = -DX\nendif\n{RULE}",
    "evaluated for unknown words": f"$(foreach x,$(shell echo a),$(eval F += -D$x))\n{RULE}",
    "unknown search path": f"export CPATH = $(shell echo inc)\n{RULE}",
    "cancelled built-in rule": ".SUFFIXES:\nall: a.o\n",
}
FILES = {"a.c": "", "b.c": "", "inc/more.mk": "F = -DMORE\n", "flags.d": "F = -DD\n"}


@pytest.mark.parametrize("case", UNDERSTOOD)
def test_it_gives_the_command_that_make_prints(tmp_path, case):
    makefile, arguments, variables = (*UNDERSTOOD[case], *([], {})[len(UNDERSTOOD[case]) - 1 :])
    write_files(tmp_path, FILES)
    (tmp_path / "Makefile").write_text(makefile)
    printed = run("make", "-n", *arguments, cwd=tmp_path, **variables).splitlines()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", ".")
        job = build_of("make", *arguments, cwd=tmp_path, **variables).job_command("a.o")
    assert list(job.command) == shlex.split(printed[-1])
    assert job.cwd == str(tmp_path / "inc" if "cd inc" in printed else tmp_path)


@pytest.mark.parametrize("case", BEYOND_IT)
def test_it_does_not_guess(tmp_path, case):
    write_files(tmp_path, FILES)
    (tmp_path / "Makefile").write_text(BEYOND_IT[case])
    assert build_of("make", cwd=tmp_path).job_command("a.o") is None


def test_exported_variables_reach_the_command_of_a_sub_make(tmp_path):
    top = "export CPATH = inc\nHIDDEN = 1\nLANG = C\nall: ; $(MAKE) -f sub.mk\n"
    write_files(tmp_path, {**FILES, "Makefile": top, "sub.mk": "a.o: export OWN = 2\na.o: a.c\n"})
    command = build_of("make", cwd=tmp_path, LANG="fr").compile_command("a.o")
    assert dict(command.variables) == {"CPATH": "inc", "LANG": "C", "OWN": "2"}


@pytest.mark.parametrize(
    ("makefile", "goals", "is_idle"),
    [
        ("all: none\nnone: ; @echo 'Say make linux'\nlinux: a.o\n", [], True),
        ("help: ; @grep -E '^[a-z]+:' $(MAKEFILE_LIST) | sort\napp: a.o\n", [], True),
        ("all: ; @$(MAKE) help\nhelp: ; @echo app\napp: a.o\n", [], True),
        ("help: ; @echo app\napp: a.o\n", ["help"], False),
        ("all: a.o\n\t@echo done\n", [], False),
        ("all: ; @$(MAKE) a.o\n", [], False),
        ("all: $(shell echo a.o)\n\t@echo done\n", [], False),
        ("all: ; echo x > made.h\n", [], False),
        ("all: ; ./build.sh\n", [], False),
    ],
)
def test_a_default_goal_that_only_prints_builds_nothing(tmp_path, makefile, goals, is_idle):
    write_files(tmp_path, {**FILES, "a.o": ""})
    (tmp_path / "Makefile").write_text(makefile)
    assert build_of("make", *goals, cwd=tmp_path).builds_nothing() == is_idle


def test_an_unknown_name_hides_no_other_file_that_a_target_deletes(tmp_path):
    makefile = "linux:\n\trm -f config.h $(shell ./objdir)/*.o\n"
    folder = str(write_files(tmp_path, {"Makefile": makefile, "config.h": ""}))
    targets = Targets(Makefile(Call("make", (), folder), folder, {}))
    assert destroyed(targets, "linux") == [f"{folder}/config.h"]
