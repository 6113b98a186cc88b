"""Fixes that come down to one more compiler flag."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ...buildsystems.build import Build, Language
from ..case import Case
from ..culprit import (
    build_holding,
    failed_folder,
    failed_invocation,
    failed_language,
    inside,
    owner,
)
from ..flagging import flag_plan, for_host
from ..plan import Plan
from ..reconfigure import redoing
from ..steps.edit import EditFile
from ..trials.job import JobTrial
from ..trials.relink import RelinkTrial, named_objects

# gcc: [-Werror=format-overflow=]   clang: [-Werror,-Wunused]   gcc 14: [-Wint-conversion]
_WARNING_AS_ERROR = r"\berror: .*\[-W(?:error[=,](?:-W)?)?(?!error\b)([a-z][\w+-]{0,80})=?\]"


def relax_warning(case: Case) -> Iterator[Plan]:
    """Also the other warnings that stopped the same file, without which it would not compile."""
    first = case.detail("warning")
    if first is None or case.failure is None:
        return
    others = re.findall(_WARNING_AS_ERROR, "\n".join(case.failure.job_output))
    warnings = list(dict.fromkeys([first, *others]))
    language, job = failed_language(case), failed_invocation(case)
    named = ", ".join(f"-W{warning}" for warning in warnings)
    if plan := flag_plan(
        case,
        "relax-warning",
        f"Let {named} warn without stopping the build",
        [language],
        for_host(language, [f"-Wno-error={warning}" for warning in warnings]),
        contested=job is not None and any("-Werror=" in word for word in job.words),
    ):
        yield plan


def include_header(case: Case) -> Iterator[Plan]:
    header = case.detail("include") or "cstdint"
    flags = ("-include", header)
    title = f"Include <{header}> in every file, with -include"
    plans = [
        flag_plan(case, "include-cstdint", title, [failed_language(case)], flags),
        _include_in_source(case, header),
    ]
    # Code that an older compiler took usually lacks it in many files; a slip is in only one.
    is_slip = case.cause_id == "source-error"
    yield from filter(None, reversed(plans) if is_slip else plans)


def _include_in_source(case: Case, header: str) -> Plan | None:
    failure = case.failure
    if failure is None or failure.file is None:
        return None
    path = Path(os.path.realpath(os.path.join(failed_folder(case), failure.file)))
    if not inside(str(path), case.project_root) or not os.access(path, os.W_OK):
        return None
    text = path.read_bytes()
    # After a byte order mark, opening comments and a header guard, but inside no other #if.
    opening = rb"(?:\xef\xbb\xbf)?(?:\s*(?://.*|/\*(?s:.*?)\*/))*"
    guard = rb"(?:\s*#\s*(?:pragma\s+once|ifndef\s+(\w+)\s*#\s*define\s+\1\b).*)?(?:\r?\n)?"
    start = found.end() if (found := re.match(opening + guard, text)) else 0
    line = f"#include <{header}>".encode() + (b"\r\n" if b"\r\n" in text else b"\n")
    edit = EditFile(str(path), f"include <{header}>", text, text[:start] + line + text[start:])
    return Plan(
        "include-in-source",
        f"Add #include <{header}> to {path.name}",
        (edit, *redoing(case, owner(case))),
        rebuilds=f"what depends on {path.name}",
        rehearsal=JobTrial(lambda failed: failed.adding("-include", header)),
    )


def fcommon(case: Case) -> Iterator[Plan]:
    title = "Compile C with -fcommon, as gcc did before version 10"
    yield from _for_the_objects(case, "fcommon", title, ["c"], "-fcommon")


def position_independent_code(case: Case) -> Iterator[Plan]:
    title = "Compile position-independent code, with -fPIC"
    yield from _for_the_objects(case, "position-independent-code", title, ["c", "cxx"], "-fPIC")


def _for_the_objects(
    case: Case, id: str, title: str, languages: list[Language], flag: str
) -> Iterator[Plan]:
    build = _maker_of_objects(case)
    if build is None:
        return
    if plan := flag_plan(case, id, title, languages, (flag,), within=build, recompile=True):
        yield replace(plan, rehearsal=RelinkTrial(flag))


def _maker_of_objects(case: Case) -> Build | None:
    """The link may be in one build, and the objects at fault in another; or come ready-made."""
    failure, link = case.failure, failed_invocation(case)
    if failure is None or link is None:
        return owner(case)
    objects = named_objects("\n".join((failure.text, *failure.context)), link.cwd, case)
    if objects:
        return build_holding(case, objects[0])
    # An archive that has gone was made in a temporary folder, as pip's backends do.
    archives = re.findall(r"([^\s:]+\.a)\(", failure.text)
    is_ready_made = any(os.path.exists(os.path.join(link.cwd, each)) for each in archives)
    return None if is_ready_made else owner(case)
