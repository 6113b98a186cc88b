"""Keeps secrets out of run folders, and puts them back when a run is repeated."""

import re
from collections.abc import Mapping

from ..errors import UserError
from .request import Step

# Plain strings: `re` compiles them on first use, which is after the build has started.
SECRET_NAME = (
    r"(?i:SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|AUTHORIZATION"
    r"|(?:API|ACCESS|PRIVATE|LICENSE)KEY|TOKEN(?!I[SZ])"
    r"|(?<![A-Z])(?:KEYS?|PASS|AUTH|PAT|JWT|DSN|CREDS)(?![A-Z])|[A-Z]_PWD?(?![A-Z]))"
)
URL_CREDENTIALS = r"(?<=://)[^/\s'\"]{1,512}(?=@)"
KNOWN_TOKENS = (
    r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abprs]-|npm_|pypi-|AIza)[\w-]{20,}"
    r"|\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
)
_PLAINLY_HARMLESS = r"(?i)|on|off|true|false|yes|no|none|\d{1,3}"
# Shorter values would be found inside unrelated words.
SHORTEST_SOUGHT = 6


def is_secret(name: str, value: str) -> bool:
    if name == "SSH_AUTH_SOCK" or re.fullmatch(_PLAINLY_HARMLESS, value):
        return False
    return bool(
        re.search(SECRET_NAME, name)
        or "PRIVATE KEY-----" in value
        or re.search(f"{URL_CREDENTIALS}|{KNOWN_TOKENS}", value)
    )


def secrets_of(environment: Mapping[str, str], steps: tuple[Step, ...] = ()) -> dict[str, str]:
    """The secret-looking variables of an environment and of `NAME=value` arguments."""
    pairs = list(environment.items())
    for step in steps:
        words = (word.partition("=") for word in step.command)
        pairs += [*step.variables, *((name, value) for name, _, value in words)]
    return {name: value for name, value in pairs if name.isidentifier() and is_secret(name, value)}


def without_credentials(text: str) -> str:
    """Takes the user, password and query out of every address: each can hold a token."""
    text = re.sub(r"(?<=://)[^\s/]*@", "", text)
    text = re.sub(r"(?<![^\s'])[^\s/:@']+:[^\s/@]+@", "", text)  # user:password@host:path
    return re.sub(r"(://[^\s?']*)\?[^\s']*", r"\1", text)


def _is_sought(secret: str) -> bool:
    # A path to a key file is not the key, and may be part of other paths.
    return len(secret) >= SHORTEST_SOUGHT and not secret.startswith("/")


def holds_any(text: str, secrets: Mapping[str, str]) -> bool:
    return any(_is_sought(secret) and secret in text for secret in secrets.values())


def withhold(steps: tuple[Step, ...], secrets: Mapping[str, str]) -> tuple[Step, ...]:
    """The steps with `${NAME}` wherever a secret's value stood."""

    def hide(word: str) -> str:
        for name, value in secrets.items():
            if word == f"{name}={value}":
                return f"{name}=${{{name}}}"
            if _is_sought(value):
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
