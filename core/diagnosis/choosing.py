"""Chooses the rule that explains a failure. docs/rules.md gives the order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, get_args

from .checks.registry import run_check
from .context import DiagnosisContext
from .details import well_shaped
from .patterns import Pattern
from .rules import Rule, Scope, clipped

SPECIFIC, VAGUE = 40, 20
LONGEST_EVIDENCE = 240
# A specific message is believed even some lines from the error, but a vague one only within it.
_SEARCHES: tuple[tuple[range, Scope], ...] = (
    (range(SPECIFIC, 101), "error"),
    (range(SPECIFIC, 101), "diagnostic"),
    (range(VAGUE, SPECIFIC), "error"),
    (range(SPECIFIC, 101), "output"),
    (range(VAGUE), "error"),
    (range(VAGUE, SPECIFIC), "diagnostic"),
    (range(SPECIFIC, 101), "nearby"),
)
_WIDTH = get_args(Scope).index
_UNKNOWN = Rule(
    id="unknown",
    cause="unknown",
    rank=0,
    summary="buildmedic does not recognise this failure.",
    advice="Read the failed job's last lines, since the reason is often above the first complaint.",
)


class RuleMatch(NamedTuple):
    rule: Rule
    details: dict[str, str]
    evidence: tuple[str, ...]
    pattern: Pattern | None = None
    search: int = 0
    """Which of the searches found it, from 1. A refinement has 0."""

    @property
    def weight(self) -> tuple[bool, int]:
        """Decides between rules of one rank."""
        return self.rule.is_users, self.pattern.spelt_out if self.pattern else 0


def chosen(rules: Sequence[Rule], context: DiagnosisContext) -> list[RuleMatch]:
    """The rule that wins the searches, then each refinement of it in turn."""
    chain = [next(candidates(rules, context), RuleMatch(_UNKNOWN, {}, ()))]
    floor = 0
    while True:
        used = {match.rule.id for match in chain}
        open_ = [r for r in rules if r.refines and r.rank >= floor and r.id not in used]
        better = next(refinements(open_, chain[-1], context), None)
        if better is None:
            return chain
        chain.append(better)
        floor = better.rule.rank


def candidates(rules: Sequence[Rule], context: DiagnosisContext) -> Iterator[RuleMatch]:
    """Every rule that explains the failure by itself, best first. One may come several times."""
    for search, (ranks, reach) in enumerate(_SEARCHES, 1):
        reaching = (rule for rule in rules if rule.widen or reach in ("error", "nearby"))
        tried = (
            (rule, rule.scope if reach == "error" else max(reach, rule.scope, key=_WIDTH))
            for rule in reaching
            if rule.rank in ranks and not rule.refines
        )
        yield from (match._replace(search=search) for match in _ranked(tried, context, None))


def refinements(
    rules: Iterable[Rule], base: RuleMatch, context: DiagnosisContext
) -> Iterator[RuleMatch]:
    return _ranked(((rule, rule.scope) for rule in rules if _follows(rule, base)), context, base)


def hints_for(
    hints: Iterable[Rule], base: RuleMatch, context: DiagnosisContext
) -> Iterator[RuleMatch]:
    """The hints that apply, in order. The wording of a user's own rule stands as it is."""
    following = (hint for hint in hints if _follows(hint, base) and not base.rule.is_users)
    return filter(None, (_try(hint, context, hint.scope, base) for hint in following))


def _follows(rule: Rule, base: RuleMatch) -> bool:
    is_named = base.rule.cause in rule.refines or base.rule.id in rule.refines
    return is_named and not base.rule.final


def _ranked(
    rules: Iterable[tuple[Rule, Scope]], context: DiagnosisContext, base: RuleMatch | None
) -> Iterator[RuleMatch]:
    for _, peers in groupby(rules, key=lambda pair: pair[0].rank):
        matches = filter(None, (_try(rule, context, scope, base) for rule, scope in peers))
        yield from sorted(matches, key=lambda match: match.weight, reverse=True)


def _try(
    rule: Rule, context: DiagnosisContext, scope: Scope, base: RuleMatch | None
) -> RuleMatch | None:
    text = context.at(scope)
    matching = list(text.matching(rule.patterns))
    if (rule.patterns and not matching) or any(text.matches(rule.unless)):
        return None
    support = next(context.log.matches(rule.requires), None) if rule.requires else None
    if rule.requires and not support:
        return None
    fullest = max((each for each, _ in matching), key=lambda each: each.spelt_out, default=None)
    for found in [match for _, match in matching] if matching else [None]:
        details = (base.details if base else {}) | rule.details
        evidence = list(base.evidence if base else ())
        for source, match in (text, found), (context.log, support):
            if match:
                details |= well_shaped(match.groupdict())
                evidence.append(clipped(source.quote(match), LONGEST_EVIDENCE))
        if checked := _checked(rule, context, details, evidence):
            return checked._replace(pattern=fullest)
    return None


def _checked(
    rule: Rule, context: DiagnosisContext, details: dict[str, str], evidence: list[str]
) -> RuleMatch | None:
    for name in rule.checks:
        added = run_check(name, context, details)
        if added is None:
            return None
        details |= well_shaped(added.details)
        evidence += added.evidence
    return RuleMatch(rule, details, tuple(evidence))
