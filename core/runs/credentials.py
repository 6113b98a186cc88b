"""Recognises secrets, by the name that they go under or by their own look.

Patterns are plain strings: `re` compiles them on first use, which is after the build has started.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NAME = (
    r"(?i:SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|AUTHORIZATION"
    r"|(?:API|ACCESS|PRIVATE|LICENSE)KEY|TOKEN(?!I[SZ])"
    r"|(?<![A-Z])(?:KEYS?|PASS|AUTH|PAT|JWT|DSN|CREDS)(?![A-Z])|[A-Z]_PWD?(?![A-Z]))"
)
_PLAINLY_HARMLESS = r"(?i)|on|off|true|false|yes|no|none|\d{1,3}"
# Quoted, also with escaped quotes as in -DKEY=\"abc\", or else up to the end of the word.
_VALUE = r"""(?:\\?["']){0,2}(?P<value>(?<=")[^"\n\\]*|(?<=')[^'\n]*|[^\s&;'"\\]+)"""
_STRONG_NAME = r"(?P<name>[\w-]{0,40}(?i:token|passw(?:or)?d|secret|api[-_]?key))"
# Each form goes with a word that must be in the text, which spares compiling most of them.
_FORMS = (
    ("=", rf"(?<![\w-])(?=[\w-]{{0,80}}?{_NAME})(?P<name>[\w-]{{1,80}})(?::\w{{1,12}})?={_VALUE}"),
    ("=", rf"[?&](?P<name>(?i:sig|(?:x-\w{{1,8}}-)?signature))={_VALUE}"),
    ("--", rf"(?<!\S)--{_STRONG_NAME} (?!-){_VALUE}"),
    (":", rf"""(?m)(?:^[ \t-]{{0,40}}|["']){_STRONG_NAME}["']?: ?(?![:\d]+:|:|[A-Z]+=){_VALUE}"""),
    (": ", r"(?i)(?P<name>authorization|cookie|-token|-key): (?P<value>[^\n'\"]{8,})"),
    ("Bearer", r"\b(?P<name>Bearer) (?P<value>[^\s'\"]{8,})"),
    ("curl", rf"\bcurl\b[^\n]{{0,500}}? (?:-u ?|--user[ =]){_VALUE}"),
    ("-p", rf"(?:\b(?:login|sshpass)\b[^\n]{{0,200}}? -p ?|\bmysql[^\n]{{0,200}}? -p){_VALUE}"),
    # A password may hold a slash, but a port is followed by one.
    ("@", r"://(?P<value>[^/\s:'\"]{0,200}:(?!\d{1,5}/)[^\s'\"]{0,300}|[^/\s'\"]{16,300})@"),
    (
        "PRIVATE KEY",
        r"(?P<value>-----BEGIN [A-Z ]*PRIVATE KEY-----[^`]*?(?:-----END [A-Z ]*-----|$))",
    ),
    (
        "",
        r"\b(?P<value>(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abprs]-|npm_|pypi-|AIza)[\w-]{20,}"
        r"|(?:AKIA|ASIA)[0-9A-Z]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    ),
)


class Found(NamedTuple):
    name: str  # fit for a variable
    value: str
    start: int


def is_secret(name: str, value: str) -> bool:
    if name == "SSH_AUTH_SOCK" or re.fullmatch(_PLAINLY_HARMLESS, value):
        return False
    return bool(re.search(_NAME, name) or next(secrets_in(value), None))


def secrets_in(text: str) -> Iterator[Found]:
    """In no order, and they may overlap."""
    for sign, form in _FORMS:
        for match in re.finditer(form, text) if sign in text else ():
            value = match["value"]
            # A path to a key is not the key, and neither is the name of a variable that holds it.
            if not (value.startswith(("/", "$")) or re.fullmatch(_PLAINLY_HARMLESS, value)):
                name = match.groupdict().get("name", "credentials").removeprefix("-D")
                yield Found(name.strip("-").upper().replace("-", "_"), value, match.start("value"))


def without_credentials(text: str) -> str:
    """Takes the user, password and query out of every address: each can hold a token."""
    text = re.sub(r"(?<=://)[^\s/]*@", "", text)
    text = re.sub(r"(?<![^\s'])[^\s/:@']+:[^\s/@]+@", "", text)  # user:password@host:path
    return re.sub(r"(://[^\s?']*)\?[^\s']*", r"\1", text)
