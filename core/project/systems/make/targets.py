"""Decides which rule makes a target, and with what commands."""

import os
import re

from .reader import Makefile, MakeRule
from .variables import UNKNOWN, Scope, Variable, stem_of

_SUFFIXES = ("c", "cc", "C", "cpp", "f", "F", "m")
_LINKED = "$^ $(LOADLIBES) $(LDLIBS) -o $@"
BUILT_IN = [
    *(
        ("%.o", MakeRule([f"%.{x}"], recipe=[f"$(COMPILE.{x}) $(OUTPUT_OPTION) $<"]))
        for x in _SUFFIXES
    ),
    *(("%.o", MakeRule([f"%.{x}"], recipe=[f"$(COMPILE.{x}) -o $@ $<"])) for x in "sS"),
    *(
        ("%", MakeRule([f"%.{x}"], recipe=[f"$(LINK.{x}) {_LINKED}"]))
        for x in ("o", *_SUFFIXES, "s", "S")
    ),
]
_AUTOMATIC = re.compile(r"\$[@<^*+?|$]|\$[({][@<^*+?][DF]?[)}]")


class Targets:
    def __init__(self, makefile: Makefile) -> None:
        self.makefile = makefile
        self.phony = {n for rule in makefile.rules.get(".PHONY", ()) for n in rule.prerequisites}
        self._patterns = [pair for pair in makefile.pattern_rules if pair[1].recipe]
        self._patterns += filter(self._is_in_force, BUILT_IN)
        # Most patterns can be ruled out by how the target ends.
        self._endings = tuple({pattern.rpartition("%")[2] for pattern, _ in self._patterns} - {""})
        self._has_open_pattern = any(p.endswith("%") and p != "%" for p, _ in self._patterns)
        searched = [*makefile.search_paths, ("%", makefile.scope.value("VPATH"))]
        self._search_paths = [(pattern, folders) for pattern, folders in searched if folders]
        self._wild = [target for target in makefile.target_variables if "%" in target]
        self._rules: dict[str, MakeRule] = {}
        self._listings: dict[str, frozenset[str]] = {}

    def _is_in_force(self, built_in: tuple[str, MakeRule]) -> bool:
        """An empty `.SUFFIXES:` cancels a built-in rule, and so does its like with no recipe."""
        pattern, rule = built_in
        suffixes = {pattern[1:], rule.prerequisites[0][1:]} - {""}
        lacking: set[str] = set()
        for listed in self.makefile.rules.get(".SUFFIXES", ()):
            lacking = lacking.difference(listed.prerequisites) if listed.prerequisites else suffixes
        alike = (own.prerequisites for name, own in self.makefile.pattern_rules if name == pattern)
        return self.makefile.has_built_in_rules and not lacking and rule.prerequisites not in alike

    def rule(self, target: str) -> MakeRule:
        """All the target's rules as one. The one with the recipe has its prerequisites first."""
        if target not in self._rules:
            self._rules[target] = self._combined_rule(target)
        return self._rules[target]

    def _combined_rule(self, target: str) -> MakeRule:
        written = self.makefile.rules.get(target, [])
        with_recipe = [rule for rule in written if rule.recipe]
        if len(with_recipe) > 1 and with_recipe[0].is_double_colon:
            # Each recipe runs with prerequisites of its own, which is not implemented.
            lines = [f"{line} {UNKNOWN}" for rule in with_recipe for line in rule.recipe]
            return MakeRule([name for rule in written for name in rule.prerequisites], [], lines)
        # Of several recipes, the last counts.
        rules = [*reversed(with_recipe), *(rule for rule in written if not rule.recipe)]
        if not (rules and rules[0].recipe) and target not in self.phony:
            rules[:0] = filter(None, [self._implicit(target)])
        return MakeRule(
            [name for rule in rules for name in rule.prerequisites],
            [name for rule in rules for name in rule.order_only],
            rules[0].recipe if rules else [],
            rules[0].stem if rules else "",
        )

    def _implicit(self, target: str, chained: bool = False) -> MakeRule | None:
        fits_any = not chained and "." not in target.rpartition("/")[2]
        if not (fits_any or self._has_open_pattern or target.endswith(self._endings)):
            return None
        fitting = []
        for pattern, rule in self._patterns:
            if pattern == "%" and not fits_any:
                continue
            # A pattern without a slash is matched against the file name alone.
            cut = 0 if "/" in pattern else target.rfind("/") + 1
            if stem := stem_of(pattern, target[cut:]):
                folder = target[:cut]
                names = [
                    folder + name.replace("%", stem, 1) if "%" in name else name
                    for name in rule.prerequisites
                ]
                fitting.append(MakeRule(names, rule.order_only, rule.recipe, folder + stem))
        fitting.sort(key=lambda rule: len(rule.stem))
        for rule in fitting:
            if all(map(self._ought_to_exist, rule.prerequisites)):
                return rule
        for rule in () if chained else fitting:
            if all(self._ought_to_exist(n) or self._implicit(n, True) for n in rule.prerequisites):
                return rule
        return None

    def _ought_to_exist(self, name: str) -> bool:
        return UNKNOWN in name or name in self.makefile.rules or self._found(name) is not None

    def _found(self, name: str) -> str | None:
        """The file's name after the search along VPATH."""
        if self._exists(name):
            return name
        places = [
            os.path.join(folder, name)
            for pattern, folders in self._search_paths
            if stem_of(pattern, name) is not None
            for folder in folders.replace(":", " ").split()
        ]
        return next(filter(self._exists, places), None)

    def _exists(self, path: str) -> bool:
        """Whether the file is there. As in make, each folder is listed only once."""
        folder, slash, name = path.rpartition("/")
        if name in ("", ".", ".."):
            return os.path.lexists(os.path.join(self.makefile.folder, path))
        if (folder := folder + slash) not in self._listings:
            try:
                names = os.listdir(os.path.join(self.makefile.folder, folder))
            except (OSError, ValueError):
                names = []
            self._listings[folder] = frozenset(names)
        return name in self._listings[folder]

    def scope(self, chain: list[str]) -> Scope:
        """`chain` leads from a goal to a target, which inherits the variables of them all."""
        scope = self.makefile.scope.inner({})
        scope.variables.update(dict.fromkeys(self.makefile.private, Variable("", "default")))
        for target in chain:
            for key in (*(p for p in self._wild if stem_of(p, target) is not None), target):
                for assignment in self.makefile.target_variables.get(key, ()):
                    if target == chain[-1] or "private" not in assignment.modifiers:
                        assignment.make_in(scope)
        return scope

    def exported(self, chain: list[str]) -> dict[str, str]:
        """The environment of the recipe of the chain's last target."""
        scope, names = self.scope(chain), self.makefile.exported_names()
        for key, assignments in self.makefile.target_variables.items():
            if any(stem_of(key, target) is not None for target in chain):
                names += (each.name for each in assignments if "export" in each.modifiers)
        variables = ((name, scope.variables[name]) for name in names if name in scope.variables)
        return {
            name: own.text if own.origin.startswith("environment") else scope.final_value(name)
            for name, own in variables
        }

    def inputs(self, target: str) -> list[str]:
        """The target's prerequisites, where the search along VPATH finds them."""
        return [self._found(name) or name for name in self.rule(target).prerequisites]

    def commands(self, chain: list[str]) -> list[str]:
        """The recipe of the chain's last target, as the shell would get it."""
        target, rule = chain[-1], self.rule(chain[-1])
        needed = self.inputs(target)
        # In an explicit rule, $* depends on the list of known suffixes.
        stem = rule.stem or (target[:-2] if target.endswith(".o") else UNKNOWN)
        unique = " ".join(dict.fromkeys(needed))
        values = {"@": target, "<": "".join(needed[:1]), "*": stem, "+": " ".join(needed)}
        values |= {"^": unique, "?": unique, "|": " ".join(rule.order_only)}
        for name in "@<*^+?":
            words = values[name].split()
            values[f"{name}D"] = " ".join(os.path.dirname(word) or "." for word in words)
            values[f"{name}F"] = " ".join(map(os.path.basename, words))
        scope = self.scope(chain).inner(values)
        lines = (
            line for text in rule.recipe for line in re.split(r"(?<!\\)\n", scope.expand(text))
        )
        commands = [command for line in lines if (command := line.lstrip("@-+ \t"))]
        uses_variables = "$" in _AUTOMATIC.sub("", "".join(rule.recipe))
        is_shell = re.search(r"(?<![^\s/])(ba|da|k|z)?sh(?!\S)", scope.value("SHELL"))
        if not is_shell or (self.makefile.is_partly_read and uses_variables):
            commands = [f"{command} {UNKNOWN}" for command in commands]
        return (
            ["\n".join(commands)] if commands and ".ONESHELL" in self.makefile.rules else commands
        )
