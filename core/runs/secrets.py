"""Keeps secrets out of what we store, and puts them back when a command is repeated."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from ..errors import UserError
from .credentials import is_secret, secrets_in
from .request import Step

# Shorter values would be found inside unrelated words.
_SHORTEST_SOUGHT = 6


def secrets_of(environment: Mapping[str, str], steps: tuple[Step, ...] = ()) -> dict[str, str]:
    """The secret-looking variables, and the secrets in the commands, each under a name."""
    pairs = [*environment.items(), *(pair for step in steps for pair in step.variables)]
    secrets = {
        name: value for name, value in pairs if name.isidentifier() and is_secret(name, value)
    }
    for step in steps:
        for name, value in _in_command(step.command):
            if value not in secrets.values():
                secrets[f"{name}_{len(secrets)}" if name in secrets else name] = value
    return secrets


def _in_command(command: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for before, word in pairwise(("", *command)):
        name, _, value = word.partition("=")
        if name.isidentifier() and is_secret(name, value) and not value.startswith("/"):
            yield name, value
            continue
        # The word before may be the option that says what this one is.
        for found in secrets_in(f"{before} {word}"):
            if found.start > len(before):
                yield found.name, found.value


def _is_sought(secret: str) -> bool:
    # A path to a key file is not the key, and may be part of other paths.
    return len(secret) >= _SHORTEST_SOUGHT and not secret.startswith("/")


def holds_any(text: str, secrets: Mapping[str, str]) -> bool:
    return any(_is_sought(secret) and secret in text for secret in secrets.values())


def withhold(steps: tuple[Step, ...], secrets: Mapping[str, str]) -> tuple[Step, ...]:
    """The steps with `${NAME}` wherever a secret's value stood."""

    def hide(word: str) -> str:
        for name, value in secrets.items():
            if word.endswith(f"={value}") and name.upper() in word.upper().replace("-", "_"):
                word = f"{word.removesuffix(value)}${{{name}}}"
            elif _is_sought(value):
                word = word.replace(value, f"${{{name}}}")
        return word

    return tuple(
        step._replace(
            command=tuple(map(hide, step.command)),
            variables=tuple(pair for pair in step.variables if pair[0] not in secrets),
        )
        for step in steps
    )


def restore(
    steps: tuple[Step, ...], withheld: tuple[str, ...], environment: Mapping[str, str]
) -> tuple[Step, ...]:
    def reveal(word: str) -> str:
        for name in withheld:
            if f"${{{name}}}" not in word:
                continue
            if name not in environment:
                raise UserError(f"the command used {name}, which was not stored; export it first")
            word = word.replace(f"${{{name}}}", environment[name])
        return word

    return tuple(step._replace(command=tuple(map(reveal, step.command))) for step in steps)
