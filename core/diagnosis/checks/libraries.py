"""Names the library, and its release, behind an identifier or header in the error itself."""

import re

from ...base.paths import vendored_project
from ..context import DiagnosisContext
from ..finding import Details, Finding, noted
from ..libraries import DatedName, KnownLibrary, changes_to, owner_of_header, owner_of_identifier

_IDENTIFIER = r"[A-Za-z_]\w*"
_MOST_NAMES = 12
_LACKS = (
    r"declar|undefined|no (?:member|type|template|such instruction)|not a member|does not name"
    r"|unknown type|identifier not found|unsupported instruction"
)
# The Itanium C++ ABI writes at::Tensor as N2at6Tensor.
_MANGLED = re.compile(r"_Z(?:T[VIS])?NK?(\d{1,2})(\w+)")


def name_was_removed(context: DiagnosisContext, details: Details) -> Finding | None:
    found = next((each for each in _dated(context, details) if each.change.removed), None)
    return found and _about(found, found.change.removed)


def name_was_added(context: DiagnosisContext, details: Details) -> Finding | None:
    is_lacking = re.search(_LACKS, context.message.uniform) or "header" in details
    dated = _dated(context, details) if is_lacking else changes_to(_undeclared_here(context))
    found = next((each for each in dated if each.change.added), None)
    return found and _about(found, found.change.added)


def name_of_library(context: DiagnosisContext, details: Details) -> Finding | None:
    """The name that the compiler complains of, or the type or namespace that lacks it."""
    for name in _subjects(context):
        if library := owner_of_identifier(name):
            return _foreign(library, context)
    return None


def error_in_library(context: DiagnosisContext, details: Details) -> Finding | None:
    path = context.path
    tails = [
        path[each.end() :] for each in re.finditer(r"/include/(?=.)|/(?:eigen3|opencv4)/", path)
    ]
    library = next(filter(None, map(owner_of_header, tails)), None)
    return _foreign(library, context) if library else None


def symbol_of_library(context: DiagnosisContext, details: Details) -> Finding | None:
    symbol = re.sub(r"^(?:\w+ for |__imp_|_(?=[a-z]))", "", details.get("symbol", ""))
    if mangled := _MANGLED.match(symbol):
        symbol = f"{mangled[2][: int(mangled[1])]}::"
    library = owner_of_identifier(symbol.partition("(")[0])
    return noted(product=library.name, library=library.link) if library else None


def header_of_bundled_library(context: DiagnosisContext, details: Details) -> Finding | None:
    library = owner_of_header(details.get("header", ""))
    return noted(product=library.name) if library and library.is_bundled else None


def _foreign(library: KnownLibrary, context: DiagnosisContext) -> Finding | None:
    """Refuses when it is the library itself that is being built."""
    path = context.path
    first_word = re.split(r"\W", library.name.lower())[0]
    in_its_tree = re.search(rf"(?:^|/){first_word}[^/]*/(?!include/)", path.lower())
    is_installed = re.search(r"(?:site|dist)-packages/|^/usr/|/envs/", path)
    if in_its_tree and not (is_installed or vendored_project(path) or library.is_bundled):
        return None
    return noted(product=library.name, remedy=library.remedy)


def _quoted(context: DiagnosisContext) -> list[str]:
    message = re.split(r"; did you mean", context.message.uniform)[0]
    return re.findall(r'"([^"]+)"', message) or re.findall(r"^\w+(?= is not a template)", message)


def _subjects(context: DiagnosisContext) -> list[str]:
    """For each quotation, its qualified name, without a return type, arguments or parameters."""
    heads = (re.split(r"[(<{]", each)[0] for each in _quoted(context)[:2])
    names = (re.findall(rf"{_IDENTIFIER}(?:::{_IDENTIFIER})*", head) for head in heads)
    return [each[-1] + ending for each in names if each for ending in ("", "::")]


def _dated(context: DiagnosisContext, details: Details) -> list[DatedName]:
    if "header" in details:
        return list(changes_to([details["header"]]))
    texts = _quoted(context) or [details.get("symbol", "")]
    names = re.findall(_IDENTIFIER, " ".join(text.partition("(")[0] for text in texts))
    words = re.findall(_IDENTIFIER, context.message.uniform)
    return list(changes_to(list(dict.fromkeys(names))[:_MOST_NAMES], words))


def _undeclared_here(context: DiagnosisContext) -> list[str]:
    """Before gcc 14, C only warns of an unknown function, and then rejects its int result."""
    place = re.escape(f"{context.failure.file}:{context.failure.line}:")
    return re.findall(rf'{place}.*implicit declaration of function "(\w+)"', context.log.uniform)


def _about(found: DatedName, version: str) -> Finding:
    return noted(
        product=found.library.name, symbol=found.name, version=version, remedy=found.change.instead
    )
