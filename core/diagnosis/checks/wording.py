"""Checks that make advice specific: the real package, the project's switch, the Python in use."""

import re
from itertools import dropwhile, islice

from ...base.paths import vendored_project
from ..context import DiagnosisContext
from ..details import is_name
from ..finding import Details, Finding, noted
from ..libraries import owner_of_file, owner_of_header
from ..standard_library import HEADER_OF, header_of

_WORDS = r'((?:"?[\w.+-]+"?[ ,<>=!]{1,4}){1,5})'
_LACKING = (
    r'(?:not|n"t|unable to|fail(?:ed)? to) (?:find|locate|detect|link (?:against|with)):? '
    + _WORDS,
    _WORDS
    + r"(?:(?:can)?not (?:be )?(?:found|installed|detected|available)|required|needed|missing)",
    r"(?:install|requires|you need|missing|no (?:acceptable|usable|suitable)):? " + _WORDS,
    r"--with-(\w+)-(?:dir|lib|prefix)=",
)
# An English word has none of these, but for a capital at the start of a sentence.
_MARK_OF_NAME = r"^lib|[A-Z\d_+]"
_SHORT_MESSAGE = 1
_SWITCHES = (
    r"(?<![\w-])(-D ?\w+(?::BOOL)?=(?:OFF|NO|FALSE|0))\b",
    r"(?<![\w-])(--(?:disable|without)-[\w-]*\w)",
    r"(?<![\w-])([A-Z][A-Za-z\d]*_\w+=(?:OFF|0))\b",
)
_LINES_BELOW = 5
_PYTHONS = r"(?i)(?:python3\.|cpython-3|\bcp3|python3)(\d\d?)(?![\d.]*-dev)\b"
_FETCHED = (
    r"/pip-(?:install|req-build|wheel|build)-|/sdists-v\d|/(?:site|dist)-packages/"
    r"|/buildtrees/|/\.conan2?/|/spack-src/"
)


def named_dependency(context: DiagnosisContext, details: Details) -> Finding:
    """A name that our table has, else one next to the words that say what is missing."""
    from ...packages.need import Need
    from ...packages.table import provider

    message = f"{' '.join(context.message.uniform.split())} "
    near = [name for source in _LACKING for name in _names_by(source, message)]
    marked = [word for word in _names(message) if re.search(_MARK_OF_NAME, word)]
    known = (name for name in (*near, *marked) if provider(Need("package", name)))
    is_short = len(_names(message)) <= _SHORT_MESSAGE
    likely = (name for name in near if is_short or re.search(_MARK_OF_NAME, name))
    return noted(package=next(known, None) or next(likely, None))


def _names_by(source: str, message: str) -> list[str]:
    """The nearest first."""
    found = re.search(source, message, re.IGNORECASE)
    names = _names(found[1]) if found else []
    return names[::-1] if source.startswith(_WORDS) else names


def _names(text: str) -> list[str]:
    return [word for word in re.findall(r"\w[\w.+-]*[\w+]", text) if is_name(word)]


def known_packages(context: DiagnosisContext, details: Details) -> Finding:
    from ...packages.advice import listed_names
    from ..packages import missing_thing

    need = missing_thing(details)
    managers: dict[str, list[str]] = {}
    for manager, name in listed_names(need).items() if need else ():
        managers.setdefault(name, []).append(manager)
    choices = [f"{name} ({', '.join(each)})" for name, each in managers.items()]
    # NVIDIA's libraries, among others, come from their makers and not from a package manager.
    owner = owner_of_header(details.get("header", "")) or owner_of_file(details.get("library", ""))
    return noted(packages=" or ".join(choices) or (owner.name if owner else None))


def has_no_known_packages(context: DiagnosisContext, details: Details) -> Finding | None:
    return None if known_packages(context, details).details else noted()


def project_switch(context: DiagnosisContext, details: Details) -> Finding | None:
    """An option that the error's own words offer for doing without something."""
    below = dropwhile(context.failure.text.__ne__, context.failure.job_output)
    text = "\n".join((context.diagnostic.uniform, *islice(below, _LINES_BELOW)))
    if re.search(r"returned non-zero|cmake.* -D", text):
        return None  # it only quotes the command
    found = (re.search(source, text) for source in _SWITCHES)
    switch = next((each[1] for each in found if each), None)
    return noted(switch=re.sub(" |:BOOL", "", switch)) if switch else None


def python_of_log(context: DiagnosisContext, details: Details) -> Finding:
    found = re.search(_PYTHONS, context.log.uniform)
    return noted(found=f"3.{found[1]}" if found else None)


def header_of_name(context: DiagnosisContext, details: Details) -> Finding | None:
    name = details.get("symbol", "")
    header = HEADER_OF.get(name) if '"std' in context.message.uniform else header_of(name)
    return noted(include=header) if header else None


def same_place_warned(context: DiagnosisContext, details: Details) -> Finding | None:
    """A warning about the standard explains an error only in the lines next to it."""
    failure = context.failure
    if not (failure.file and failure.line):
        return None
    warned = rf"{re.escape(failure.file)}[:(](\d{{1,8}})\S* warning: .*(?:-std=|C\+\+\d\w ext)"
    lines = [int(number) for number in re.findall(warned, context.log.uniform)]
    is_near = any(abs(line - failure.line) <= 10 for line in lines)
    return noted() if is_near or "contents of <" in context.log.uniform else None


def is_saved_log(context: DiagnosisContext, details: Details) -> Finding | None:
    """For a run, the fixes look at the machine and say more than a hint could."""
    return None if context.facts else noted()


def only_tail(context: DiagnosisContext, details: Details) -> Finding | None:
    return None if context.facts or context.failure.recognised else noted()


def not_edited_here(context: DiagnosisContext, details: Details) -> Finding | None:
    """Refuses a run's error in a checkout that its user may be working on."""
    is_foreign = vendored_project(context.path) or re.search(_FETCHED, context.path)
    return noted() if is_foreign or not context.facts else None


def in_vendored_code(context: DiagnosisContext, details: Details) -> Finding | None:
    vendored = vendored_project(context.path)
    if not vendored or context.facts or re.search(rf"{_FETCHED}|_deps/|/build/", context.path):
        return None
    return noted(bundled="/".join(vendored.split("/")[-2:]))


def vendored_code_disagrees(context: DiagnosisContext, details: Details) -> Finding | None:
    """Several files of one vendored project lack names that begin as each other's do."""
    if not (found := in_vendored_code(context, details)):
        return None
    folder = re.escape(found.details["bundled"])
    lacking = rf'{folder}/([^\s:(]+)\S* error: [^"\n]*"([A-Za-z]+)_\w+" .*(?:declar|undefined)'
    files: dict[str, set[str]] = {}
    for file, prefix in re.findall(lacking, context.log.uniform):
        files.setdefault(prefix.lower(), set()).add(file)
    return found if any(len(each) > 1 for each in files.values()) else None
