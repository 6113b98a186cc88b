"""Clashes between a project and the CUB that comes with the toolkit."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...files import read_text
from ..case import Case
from ..change import Advice
from ..culprit import failed_folder, failed_invocation, inside, owner
from ..flagging import flag_plan
from ..plan import Plan
from ..reconfigure import redoing
from ..steps.edit import EditFile
from ..steps.move import MoveAside
from ..steps.redo import Redo
from ..trials.hidden import HiddenFolderTrial

_FUNCTOR = """\
struct AddByOperator {
  template <typename T>
  __host__ __device__ T operator()(const T& a, const T& b) const { return a + b; }
};

"""


def cub(case: Case) -> Iterator[Plan]:
    if case.cause and case.cause.rule == "cub-sum":
        yield _own_functor(case)
    elif bundled := _bundled_copy(case):
        yield _set_aside(case, bundled)
    elif (namespace := _namespace(case)) and (plan := _qualifier(case, namespace)):
        yield plan


def _is_the_projects(case: Case, path: str) -> bool:
    homes = (case.project_root, case.build.build_folder, owner(case).source_folder)
    in_toolkit = any(
        inside(path, toolkit.root) for toolkit in case.facts.toolkits if toolkit.root != "/usr"
    )
    return any(inside(path, home) for home in homes) and not in_toolkit


def _bundled_copy(case: Case) -> str | None:
    """The log's word is not enough to move a folder: it must be a CUB, and the project's."""
    if (named := case.detail("bundled")) is None:
        return None
    path = os.path.realpath(os.path.join(failed_folder(case), named))
    is_cub = os.path.basename(path) == "cub" and any(Path(path).glob("*.cuh"))
    return path if is_cub and _is_the_projects(case, path) else None


def _set_aside(case: Case, bundled: str) -> Plan:
    homes = (owner(case).source_folder, case.project_root, case.build.build_folder)
    sources = next(home for home in homes if inside(bundled, home))
    move = MoveAside(os.path.dirname(bundled), (bundled,), f"the bundled {bundled}", products=False)
    return Plan(
        "cub",
        "Set the bundled CUB aside, and use the toolkit's",
        (move, *_forgetting_the_object(case), *redoing(case, owner(case))),
        rebuilds="every file that includes CUB",
        caution="That it compiles does not show that its results are the same: run the tests.",
        rehearsal=HiddenFolderTrial(sources, bundled),
    )


def _forgetting_the_object(case: Case) -> Iterator[Redo]:
    """Once compiled without the bundled copy, it would not notice that copy's return."""
    job = failed_invocation(case)
    if job and "-o" in job.words[:-1]:
        path = os.path.join(job.cwd, job.words[job.words.index("-o") + 1])
        if path.endswith(".o") and not os.path.exists(path):
            yield Redo(os.path.basename(path), path)


def _sources(case: Case) -> list[str]:
    """The project's files that the diagnostic names, the include chain too."""
    failure = case.failure
    lines = (failure.text, *failure.context) if failure else ()
    names = re.findall(r"([^\s:()\"']+\.(?:cu|cuh|h|hpp|cc|cpp))[:(]\d", "\n".join(lines))
    paths = (os.path.realpath(os.path.join(failed_folder(case), name)) for name in names)
    return [p for p in dict.fromkeys(paths) if os.path.isfile(p) and _is_the_projects(case, p)]


def _namespace(case: Case) -> str | None:
    """Where the project has put CUB, with `#define CUB_NS_PREFIX namespace app {`."""
    job = failed_invocation(case)
    for text in ("\n".join(job.words) if job else "", *map(read_text, _sources(case))):
        if found := re.search(r"CUB_NS_PREFIX[ \t=]+((?:namespace\s+[\w:]+\s*\{[ \t]*)+)", text):
            return "::".join(re.findall(r"namespace\s+([\w:]+)", found[1]))
    return case.detail("namespace")


def _qualifier(case: Case, namespace: str) -> Plan | None:
    flag = f"-DCUB_NS_QUALIFIER=::{namespace}::cub"
    return flag_plan(case, "cub", f"Tell CUB that it is in {namespace}", ["cuda"], (flag,))


def _own_functor(case: Case) -> Plan:
    """Only shown: which `+` is meant, and where, is for the author to say."""
    lines: tuple[str, ...] = tuple(f"+{line}" for line in _FUNCTOR.splitlines())
    for path in _sources(case):
        old = read_text(path)
        if (use := old.find("cub::Sum")) >= 0:
            # Just before the declaration that first uses it, and so after the project's operator+.
            breaks = re.finditer(
                r"(?m)^(?:\s*|#include.*|\S.*\}\s*|\};?\s*)\n(?=[A-Za-z_])", old[:use]
            )
            start = max((found.end() for found in breaks), default=0)
            new = (
                old[:start] + _FUNCTOR + re.sub(r"(::)?\bcub::Sum\b", "AddByOperator", old[start:])
            )
            lines = EditFile(path, "", os.fsencode(old), os.fsencode(new)).preview()
            break
    text = "Use a functor of your own in place of every cub::Sum; that works with any toolkit"
    return Plan("cub", "Replace cub::Sum in the source", (Advice(text, lines),))
