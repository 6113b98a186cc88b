"""A function that the project declares or defines, and that the C library now declares too."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ...base.files import read_text
from ...base.paths import CXX_SUFFIXES, SOURCE_SUFFIXES, inside
from ..context import FixContext
from ..plan import Plan
from ..planning.c_functions import in_project
from ..planning.sources import (
    C_FAMILY,
    code_in,
    editing_plan,
    file_edits,
    project_sources,
    substituted,
    with_includes,
)

_ID = "clashing-declaration"
_CLASH = (
    r"error: (?:conflicting types for|static declaration of|ambiguating new declaration of"
    r"|conflicting declaration of C function) [‘'](?:[^’'(]*[ *])?(\w+)[(’']"
    r"(?:.*\n(?!.*error: ))*?/usr/include/.*note: (?:previous|old) de"
)
_MACRO = r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)\([^)]*\)(.*)"
_TEMPLATES = r"\.(?:[ch](?:c|pp|xx)?\.(?:in|cmake|m4|tmpl|template)|yy?|ll?|lex|re|rl|gperf|def)$"
_SPARE_FOLDER = r"(?i)(?:^|[/._-])(?:backups?|bak|old|orig|attic)/"
_TYPE = r"^[ \t]*(?!return\b|else\b)(?:\w+[ \t*]+)+"


def clashing_declaration(context: FixContext) -> Iterator[Plan]:
    """The project's own function keeps its meaning under a new name. A mere declaration of the
    library's function goes, since the header has the right one."""
    names = list(dict.fromkeys(re.findall(_CLASH, context.job_output)))
    old = project_sources(context, C_FAMILY) | _built_sources(context, names) if names else {}
    old = new = {path: old[path] for path in old if not _is_apart(path, names, old, context)}
    for name in names:
        new = new | _without_the_clash(name, new, (context.failure and context.failure.file) or "")
    if edits := file_edits(old, new, "keep out of the C library's names"):
        title = f"Rename or drop the project's own {', '.join(names[:4])}"
        doubt = next(filter(None, (_doubt(name, old, new, context) for name in names)), "")
        yield editing_plan(context, _ID, title, edits).with_doubt(doubt)


def _built_sources(context: FixContext, names: list[str]) -> dict[str, bytes]:
    """A makefile may also take sources from outside the project, such as from ../common."""
    build = context.owner
    inputs = {x for x in chain.from_iterable(build.graph.values()) if x.endswith(SOURCE_SUFFIXES)}
    paths = sorted(os.path.realpath(os.path.join(build.build_folder, each)) for each in inputs)
    outside = (path for path in paths if not inside(path, context.project_root))
    using = (path for path in outside if any(name in read_text(path) for name in names))
    return {path: Path(path).read_bytes() for path in using}


def _is_apart(path: str, names: list[str], sources: dict[str, bytes], context: FixContext) -> bool:
    """Whether it is a source that is not built, and is a spare copy or calls only the library's
    function. Any other may belong to another target or platform, and must follow the rename."""
    text, failed = sources[path], context.failed_job
    used = [name for name in names if name.encode() in text]
    if not (used and failed and failed.source and path.endswith(SOURCE_SUFFIXES)):
        return False
    build, own = context.owner, os.path.realpath(os.path.join(failed.cwd, failed.source))
    inputs = {*chain.from_iterable(build.graph.values())}

    def is_built(source: str) -> bool:
        alike = (each for each in inputs if each.endswith(os.path.basename(source)))
        return any(os.path.realpath(os.path.join(build.build_folder, x)) == source for x in alike)

    if own not in sources or not is_built(own) or is_built(path):
        return False
    if re.search(_SPARE_FOLDER, os.path.relpath(path, context.project_root)):
        return True
    if path.endswith(CXX_SUFFIXES) and not any(_declares(path, x, sources) for x in used):
        return True
    counts = (
        [{*_argument_counts(name, code_in(each, sources[each]))} for each in (own, path)]
        for name in used
    )
    return all(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in counts)


def _declares(path: str, name: str, sources: dict[str, bytes]) -> bool:
    """Whether the file, or a header of the project's that it includes, declares the function."""
    declaration = rf"(?m)^{name}\s*\(|{_TYPE}(?:\w+\s*\(\s*\)\s*,[\s*]*)*{name}\b"
    return any(re.search(declaration, code) for code in with_includes([path], sources))


def _doubt(name: str, old: dict[str, bytes], new: dict[str, bytes], context: FixContext) -> str:
    """Why the edit might change what the program does."""
    renamed = [path for path in new if f"own_{name}".encode() in new[path]]
    code = {path: code_in(path, text) for path, text in old.items() if name.encode() in text}
    if not renamed:
        is_own = _may_be_own(name, code, context.job_output)
        return f"The project may mean another {name} than the C library's." if is_own else ""
    if _is_spelt_out(name, old, renamed):
        return f"The program also uses the name {name} as text."
    templates = project_sources(context, _TEMPLATES)
    called = re.compile(rb"\b%b\s*\(" % name.encode())
    if any(called.search(text) for path, text in templates.items() if path not in old):
        return f"A source that the build generates also calls {name}."
    # A call with no declaration in sight works only in C, and only for some types.
    is_needed = any(each.needs_declaring for each in in_project(name, context))
    callers = (x for x in renamed if x.endswith(SOURCE_SUFFIXES) and (is_needed or x[-2:] != ".c"))
    if any(not _declares(path, name, old) for path in callers):
        return f"Some calls may be of the library's {name}."
    counts = {count for path in renamed for count in _argument_counts(name, code.get(path, ""))}
    return f"Some calls may be of the C library's {name}." if len(counts) > 1 else ""


def _may_be_own(name: str, code: dict[str, str], output: str) -> bool:
    """Whether it is defined in a form that is not understood, or returns another kind of value."""
    types = re.findall(rf"[‘']{name}[’'](?:; have| with type) [‘']([^’'(]*)", output)
    is_unlike = len({bool(re.search("double|float", each)) for each in types}) > 1
    in_full = rf"(?m)^(?:\w+[ \t*]+)*{name}\s*\([^;(){{}}]*\)\s*[#{{]"
    by_macro = rf"^\w+\([^;)]*\b{name}\s*[,)]"
    return is_unlike or any(re.search(f"{in_full}|{by_macro}", text) for text in code.values())


def _argument_counts(name: str, code: str) -> Iterator[int]:
    for found in re.finditer(rf"(?<![\w.>]){name}\s*\(((?:[^()]|\([^()]*\))*)\)", code):
        if found[1].strip():
            yield re.sub(r"\([^()]*\)", "", found[1]).count(",") + 1


def _is_spelt_out(name: str, old: dict[str, bytes], renamed: list[str]) -> bool:
    """Whether renaming the function changes a string, or misses a lookup by its name."""
    code = {path: code_in(path, text).replace("\\\n", " ") for path, text in old.items()}
    macros = [found for text in code.values() for found in re.findall(_MACRO, text)]
    quoting = {macro for macro, body in macros if "#" in body}
    while more := {m for m, body in macros if quoting & {*re.findall(r"\w+", body)}} - quoting:
        quoting |= more
    in_macro = rf"\b(?:{'|'.join(quoting) or '(?!)'})\s*\([^;]{{0,400}}?\b{name}\b(?!\s*\()"
    in_body = rf"\b{name}\s*\([^;{{}}]*\)\s*\{{(?:(?!\n\}})[\s\S])*?__(?:func|\w*FUNCTION)__"
    looked_up = re.compile(rb'\b(?:dlsym|alias|asm|__asm__)\s*\([^;]*"%b"' % name.encode())
    return any(re.search(f"{in_macro}|{in_body}", code[path]) for path in renamed) or any(
        map(looked_up.search, old.values())
    )


def _without_the_clash(name: str, sources: dict[str, bytes], failed: str) -> dict[str, bytes]:
    code = {path: code_in(path, text) for path, text in sources.items() if name.encode() in text}
    # Old C declares its parameters between the brackets and the brace.
    definition = (
        rf"(?m)^((?:\w+[\s*]+){{0,5}})\*?{name}\s*\([^;{{}}()]*\)(?:\s*\w[^;{{}}()]*;)*\s*\{{"
    )
    defining = {path: found for path in code if (found := re.search(definition, code[path]))}
    is_global = any(
        "static" not in found[1] or path.endswith(".h") for path, found in defining.items()
    )
    own = [path for path in code if not failed or path.endswith(f"/{failed.lstrip('./')}")]
    if is_global or any(path in defining for path in own):
        call = rf"(?<![\w.])(?<!->)(?<!std::){name}\b(?!\.h)"
        renamed = code if is_global else defining
        return {path: substituted(path, sources[path], call, f"own_{name}") for path in renamed}
    declaration = rf"{_TYPE}{name}[ \t]*\([^;(){{}}]*\)[ \t]*;"
    return {path: substituted(path, sources[path], declaration, "") for path in own}
