"""Reads rule files, and says which key of a bad one is at fault."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from ..base import tomlfile
from ..base.causes import CAUSE_IDS, CauseId
from ..base.errors import UserError
from .checks.registry import CHECKS
from .details import SHAPES, well_shaped
from .patterns import pattern, repeats_a_repeat
from .ports import Port, PortedLibrary, libraries
from .rules import MOST_SENTENCES, Rule, Rulebook, Scope, placeholders, sentence_count

_PORT_RANK = 70


class WrittenRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/rules.md explains each key."""

    id: str
    cause: CauseId
    rank: Annotated[int, msgspec.Meta(ge=0, le=100)]
    summary: Annotated[str, msgspec.Meta(min_length=1)]
    advice: str = ""
    scope: Scope = "error"
    widen: bool = True
    final: bool = False
    stock: bool = False
    patterns: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    refines: tuple[str, ...] = ()
    details: dict[str, str] = {}
    checks: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    rejects: tuple[str, ...] = ()


class WrittenHint(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With a summary it replaces a rule's wording; without, it adds to the advice."""

    id: str
    refines: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    advice: Annotated[str, msgspec.Meta(min_length=1)]
    summary: str = ""
    stock: bool = False
    scope: Scope = "error"
    patterns: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    details: dict[str, str] = {}
    checks: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    rejects: tuple[str, ...] = ()


class RuleFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rule: tuple[WrittenRule, ...] = ()


class HintFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    hint: tuple[WrittenHint, ...] = ()


def read_hints(path: Path) -> tuple[WrittenRule, ...]:
    hints = tomlfile.load(path, HintFile).hint
    return tuple(WrittenRule(cause="unknown", rank=0, **msgspec.structs.asdict(h)) for h in hints)


def read_rules(path: Path) -> tuple[WrittenRule, ...]:
    return tomlfile.load(path, RuleFile).rule


def rules_of_ports() -> Iterator[WrittenRule]:
    """They outrank the general rules for an unknown name or a missing header."""
    for library in libraries():
        for port in library.port:
            yield WrittenRule(
                port.id,
                port.cause or ("header-missing" if port.headers else library.cause),
                _PORT_RANK,
                f"{library.library} {port.version} {port.change}.",
                _port_advice(library, port),
                widen=False,
                final=True,
                patterns=tuple(port.error_patterns()),
                requires=port.requires,
                details=port.details,
                checks=library.checks,
                fixes=("port", *(library.fixes if port.fixes is None else port.fixes)),
                matches=port.matches,
                rejects=port.rejects,
            )


def _port_advice(library: PortedLibrary, port: Port) -> str:
    if sentence_count(port.instead) >= MOST_SENTENCES:
        return port.instead
    older = f"build with a version of {library.library} older than {port.version}"
    return f"{port.instead} Otherwise take a newer release of the project, or {older}."


def read_rulebook(
    bundled: Sequence[Path], users: Sequence[Path], hints: Sequence[Path], translations: Path
) -> Rulebook:
    """The tests validate the bundled rules, which spares compiling all their patterns here."""
    written = {rule.id: rule for path in bundled for rule in read_rules(path)}
    written = {rule.id: rule for rule in rules_of_ports()} | written
    # A user's rule may name the fixes that ours do.
    fixes = {name for rule in written.values() for name in rule.fixes}
    problems = []
    users_ids: set[str] = set()
    for path in users:
        try:
            rules = read_rules(path)
            validate(path, rules, written, fixes)
        except UserError as error:
            problems.append(str(error))
        else:
            # A user's rule replaces ours of the same id, and goes first among those of its rank.
            own = {rule.id: rule for rule in rules}
            written = own | written | own
            users_ids.update(own)
    phrases = [
        (foreign, english)
        for english, versions in tomlfile.read(translations).items()
        for foreign in versions
    ]
    by_rank = sorted(written.values(), key=lambda rule: -rule.rank)
    return Rulebook(
        rules=tuple(_prepared(rule, rule.id in users_ids) for rule in by_rank),
        hints=tuple(_prepared(hint) for path in hints for hint in read_hints(path)),
        translations=tuple(sorted(phrases, key=lambda pair: -len(pair[0]))),
        problems=tuple(problems),
    )


def _prepared(rule: WrittenRule, is_users: bool = False) -> Rule:
    fields = msgspec.structs.asdict(rule)
    del fields["matches"], fields["rejects"]
    for key in ("patterns", "requires", "unless"):
        fields[key] = tuple(map(pattern, fields[key]))
    return Rule(**fields, is_users=is_users)


def validate(
    path: Path, rules: Sequence[WrittenRule], other_ids: Collection[str], fixes: Collection[str]
) -> None:
    ids = [rule.id for rule in rules]
    for index, rule in enumerate(rules):
        for key, problem in _problems(rule, ids[:index], [*CAUSE_IDS, *other_ids, *ids], fixes):
            raise UserError(f"{path}: key 'rule[{index}].{key}': {problem}")


def _problems(
    rule: WrittenRule, earlier_ids: list[str], refinable: list[str], fixes: Collection[str]
) -> Iterator[tuple[str, str]]:
    if rule.id in earlier_ids:
        yield "id", f"{rule.id!r} is used twice"
    if not rule.patterns and not rule.refines:
        yield "patterns", "a rule needs a pattern, or a cause that it refines"
    for key in ("patterns", "requires", "unless"):
        for index, source in enumerate(getattr(rule, key)):
            for problem in _pattern_problems(source):
                yield f"{key}[{index}]", problem
    for key, kind, names, known in (
        ("summary", "placeholder", placeholders(rule.summary), SHAPES),
        ("advice", "placeholder", placeholders(rule.advice), SHAPES),
        ("details", "detail", rule.details, SHAPES),
        ("refines", "cause or rule", rule.refines, refinable),
        ("checks", "check", rule.checks, CHECKS),
        ("fixes", "fix", rule.fixes, fixes),
    ):
        yield from ((key, _unknown(kind, name, known)) for name in names if name not in known)
    for name in rule.details.keys() - well_shaped(rule.details):
        yield f"details.{name}", f"{rule.details[name]!r} is not a valid {name}"


def _pattern_problems(source: str) -> Iterator[str]:
    try:
        compiled = pattern(source).compiled()
    except KeyError as error:
        yield _unknown("placeholder", error.args[0], SHAPES)
    except (re.error, OverflowError, RecursionError) as error:
        yield f"not a valid regular expression: {getattr(error, 'msg', error)}"
    else:
        yield from (_unknown("detail", key, SHAPES) for key in compiled.groupindex.keys() - SHAPES)
        if repeats_a_repeat(source):
            yield "it repeats a group that holds a repeat, which can take for ever to match"
        elif compiled.search(""):
            yield "it matches every log, even an empty one"


def _unknown(kind: str, name: str, known: Collection[str]) -> str:
    return f"unknown {kind} {name!r}{tomlfile.suggestion(name, list(known))}"
