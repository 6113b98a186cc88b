"""Recognises secrets, keeps them out of what we store, and puts them back for a replay.

Patterns are plain strings: `re` compiles them on first use, which is after the build has started.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..base.errors import UserError
from .request import Step

HIDDEN = "<redacted>"

_NAME = (
    r"(?i:SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|AUTHORIZATION"
    r"|(?:API|ACCESS|PRIVATE|LICENSE|ACCOUNT|SIGNING|SSH|DEPLOY|MASTER|ENCRYPTION|APP|AUTH)KEY"
    r"|(?:SSH|STORE|KEY|DB|USER|PG|FTP|PROXY|ADMIN|ROOT|SMTP)PASS"
    r"|(?:DB|USER|ADMIN|ROOT|SQL|PG|FTP|SMTP|PROXY)PWD?(?![A-Z])|TOKEN(?!I[SZ])"
    r"|(?<![A-Z])(?:KEYS?|PASS|AUTH|PAT|JWT|DSN|CREDS|BEARER|PSK)(?![A-Z])|[A-Z]_PWD?(?![A-Z]))"
)
_PLAINLY_HARMLESS = r"(?i)|on|off|true|false|yes|no|none|\d{1,3}"
# Quoted, also with escaped quotes as in -DKEY=\"abc\", or else up to the end of the word.
# An & or ; does not end it if it is escaped, or if what follows is neither a command nor a name.
_VALUE = (
    r"""(?:\\{0,3}["']){0,2}(?P<value>(?<=")(?:[^"\n\\]|\\+(?![\\"n\n]))*|(?<=')[^'\n]*"""
    r"""|(?:[^\s&;'"\\]|\\{1,2}[^\\'"n\n]|[&;](?=[A-Za-z]{0,40}\d+[A-Za-z]\w{0,200}\b(?![=.])))+)"""
)
_ASSIGNING = r"(?::\w{1,12}|[+?]|:{1,3}|\\)?="  # with CMake's type, or in one of make's ways
SECRET_KEY = r"(?:api|access|secret|private|licen[cs]e|signing)[-_]?key"
_STRONG_NAME = (
    rf"(?P<name>[\w-]{{0,40}}(?i:token|passw(?:or)?d|passphrase|secret|_pwd|{SECRET_KEY}))"
)
_NAME_IN_CODE = r"(?P<name>\w{0,40}(?i:token|pass(?:w(?:or)?d)?|pwd|psk|secret|api_?key))"
# As in `a = "x"`, `a("x")`, `a{"x"}` and `a = std::string("x")`. The value may be on the next line.
_INITIALISING = r"(?: *=(?:[ \t]*\r?\n[-+]?)?[ \t]*(?:[\w:]{0,40}[({])?| *[({])\s{0,40}"
# An array's size and a macro such as PROGMEM may come first. A #define may go on in the next line.
_AFTER_A_NAME = (
    rf"(?:\[\w{{0,40}}\])?(?:(?: [A-Z_]{{1,40}})?{_INITIALISING}| +(?:\\\r?\n[-+]?[ \t]{{0,80}})?)"
)
# The digit tells it from a word, and what follows from a call or a member.
_LITERAL = r"""(?P<value>(?=[^\s"']{0,200}\d)[\w+/=~@!#%-]{8,})(?![^\s"')])"""
_OPTION = (
    r"(?i:[\w-]{0,40}(?:token|passw(?:or)?d|passphrase|secret|credentials?|cookie"
    r"|(?:api|access|secret|private|license|signing)[-_]?key"
    r"|(?:store|key|ks|db|user|proxy|admin|root|ssh|ftp|smtp|cert|sign)[-_]?(?:pass|pwd?))"
    r"|pass|pwd?|auth|key|pat)"
)
_USER_OPTION = r"(?:-[uU] ?|--(?:proxy-)?user[ =;])"
_ONE_DASH_OPTION = r"token|password|secret|apikey|\w{0,4}(?:store|key)pass"
# Options also come as a variable's value, as a CMake list, and as a list of quoted words.
_WORD_START = r"""(?<![^\s=;,'"])"""
_NEXT_WORD = r"""(?:[ \t]+|;|\\{0,3}["'],? ?(?=\\{0,3}["']))(?!\\{0,3}["']?-)"""
# A key in JSON, XML or a script's table. A shell may have escaped its quotes.
_KEY = (
    r"(?P<name>(?i:_?auth|pass|pwd|[\w-]{0,40}(?:token|passw(?:or)?d|passphrase|secret|credentials?"
    r"|(?:api|access|secret|private|license|signing)[-_]?key)))"
)
_QUOTE = r"""(?:\\{0,3}["'])"""
_HEADER = r"authorization|cookie|-token|-key|apikey|-secret|-password|-auth|-art-api"
_PASSWORD = r"""(?P<value>(?!\d{1,5}(?![^\s'"]))[^\s'"]{6,}(?<!;))"""  # not docker's user:group
_RANDOM = r"\D\d+\D|^(?=.*\d).{12}"  # unlike python3 or 2024a
_HOST = r"(?:[A-Za-z][\w-]*|\d+(?:\.\d+){3})"
# Every name in `_NAMED_FORMS` holds one of these. Most text holds none, and skips those forms.
_NAME_PARTS = (
    *("secret", "pass", "pw", "cred", "cookie", "webhook", "auth", "key", "token", "bearer"),
    *("pat", "jwt", "dsn", "psk", "-art-api"),
)
# Each form goes with a sign that must be in the text, which spares compiling most of them.
_NAMED_FORMS = (
    ("=", rf"(?<![\w-])(?=[\w-]{{0,80}}?{_NAME})(?P<name>[\w-]{{1,80}}){_ASSIGNING}{_VALUE}"),
    ("=", rf"(?i)(?<![\w-])-{{0,2}}(?P<name>pwd)={_VALUE}"),  # as in Server=x;Pwd=y
    # In source text: set(NAME "x"), #define NAME "x", name = "x" and a makefile's NAME := x.
    (" ", rf"(?<![\w-]){_STRONG_NAME}(?:\[\d*\])?(?: +[:?]?= *[\"']?| +[\"']){_LITERAL}"),
    ('"', rf'(?<![\w-]){_NAME_IN_CODE}{_AFTER_A_NAME}(?:L|u8?|U)?(?:R"\w{{0,16}}\(|"){_LITERAL}'),
    ("(", rf"\b(?i:set) ?\( *(?:ENV\{{)?{_STRONG_NAME}\}}? +\"?{_LITERAL}"),
    # A name and its value as two fields, in YAML and XML.
    ("value", rf"\b(?:name|key)[:=] ?\"?{_STRONG_NAME}\"?\s{{1,80}}value[:=] ?[\"']?{_LITERAL}"),
    ("\n", rf"(?<![\w-]){_STRONG_NAME}: [>|]-?\r?\n {{1,80}}{_LITERAL}"),
    ("--", rf"{_WORD_START}--(?P<name>{_OPTION}){_NEXT_WORD}{_VALUE}"),
    ("-", rf"{_WORD_START}-(?P<name>{_ONE_DASH_OPTION}){_NEXT_WORD}{_VALUE}"),
    (" set ", rf"\bconfig\w* set \S{{0,200}}?(?P<name>{_OPTION}) +{_VALUE}"),
    (" password ", rf"\blogin \S+ (?P<name>password) {_VALUE}"),  # a line for .netrc
    (":", rf"""(?m)(?:^[ \t-]{{0,40}}|["']){_STRONG_NAME}["']?: ?(?![:\d]+:|:|[A-Z]+=){_VALUE}"""),
    (": ", rf"(?m)^[ \t-]{{0,40}}(?P<name>(?i:pwd|\w{{1,40}}_pass)): {_LITERAL}"),
    ('"', rf'"{_KEY}{_QUOTE} ?(?::|=>) ?{_QUOTE}{{1,2}}(?P<value>[^"\\\n]{{6,}})'),
    ("'", rf"'{_KEY}{_QUOTE} ?(?::|=>) ?{_QUOTE}{{1,2}}(?P<value>[^\"'\\\n]{{6,}})"),
    ("{", rf"[{{,] ?{_KEY}: ?{_QUOTE}?(?P<value>(?=[\w-]{{0,200}}\d)[\w+/=~@!#%-]{{8,}})"),
    ("</", rf"<{_KEY}>(?P<value>[^<\s]{{6,}})</"),
    (":", rf"(?i)(?P<name>{_HEADER}): ?(?![:\d]+:|:)(?P<value>[^\n'\"]{{8,}})"),
    ("Bearer", r"\b(?P<name>Bearer) (?P<value>[^\s'\"]{8,})"),
)
_OTHER_FORMS = (
    ("=", rf"[?&](?P<name>(?i:sig|(?:x-\w{{1,8}}-)?signature))={_VALUE}"),
    ("-stdin", rf"\becho (?:-n )?{_VALUE}[\"']? *\|[^\n|]{{0,200}}--password-stdin"),
    ("curl", rf"\bcurl\b[^\n]{{0,500}}? (?:-[a-zA-Z]{{0,5}}[uU] ?|--(?:proxy-)?user[ =]){_VALUE}"),
    (":", rf"{_WORD_START}{_USER_OPTION}[\"']?(?!\d+:)[\w.@-]{{1,80}}:{_PASSWORD}"),
    ("pass:", rf"(?<![\w-])(?P<name>pass):(?![\s:]){_VALUE}"),  # openssl's -passin
    ("@", r"https?://(?P<value>(?=[A-Za-z_-]{0,15}\d)[\w-]{8,15})@"),
    (
        "-p",
        rf"(?:\b(?:login|sshpass|twine|conan user)\b[^\n]{{0,200}}? -p ?"
        rf"|\bmysql[^\n]{{0,200}}? -p){_VALUE}",
    ),
    # A password may hold a slash, but a port is followed by one.
    ("@", r"://(?P<value>[^/\s:'\"]{0,200}:(?!\d{1,5}/)[^\s'\"]{0,300}|[^/\s'\"]{16,300})@"),
    # The same without a scheme, as proxies are often given. An image's name:tag@digest is not one.
    ("@", rf"(?<![\w:/@.%+-])[\w.%+-]{{1,80}}:(?P<value>[^\s/:'\"]{{1,200}})@(?!sha\d+:){_HOST}"),
    (
        "@",
        r"(?i)\b(?:jdbc:oracle:\w+:|userid=|sql(?:plus|ldr) (?:-\w+ )*)\w+/(?P<value>[^\s@'\"]+)@",
    ),
    ("/t/", r"://[^/\s]{1,200}/t/(?P<value>[\w-]{8,})(?![^/\s'\",])"),  # a conda channel's token
    ("hooks", r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<value>[\w/-]{16,})"),
    (
        "PRIVATE KEY",
        r"(?P<value>-----BEGIN [A-Z ]*PRIVATE KEY-----[^`]*?(?:-----END [A-Z ]*-----|$))",
    ),
    (
        "",
        r"\b(?P<value>(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abprs]-|npm_|pypi-|AIza|nvapi-|dckr_pat_|sk_live_|AKCp)[\w-]{20,}"
        r"|(?:gl(?:rt|dt|ptt|cbt)-|xapp-|[rs]k_(?:live|test)_|dop_v1_|shpat_|rubygems_|sq[apu]_|sntry[su]_"
        r"|ATATT|cmVmdGtu|GOCSPX-|AGE-SECRET-KEY-|ya29\.|hv[sb]\.|SG\.)(?=[\w.-]{0,80}\d)[\w=.-]{20,}"
        r"|(?:AKIA|ASIA)[0-9A-Z]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    ),
)


class FoundSecret(NamedTuple):
    name: str  # fit for a variable
    value: str
    start: int


@lru_cache(maxsize=1024)  # the same environment is gone through again and again
def is_secret(name: str, value: str) -> bool:
    if name == "SSH_AUTH_SOCK" or re.fullmatch(_PLAINLY_HARMLESS, value):
        return False
    return bool(re.search(_NAME, name) or next(secrets_in(value), None))


def secrets_in(text: str) -> Iterator[FoundSecret]:
    """The secrets in the text, in no order. They may overlap."""
    may_be_named = any(map(text.casefold().__contains__, _NAME_PARTS))
    for sign, form in (*_NAMED_FORMS, *_OTHER_FORMS) if may_be_named else _OTHER_FORMS:
        for match in re.finditer(form, text) if sign in text else ():
            value = match["value"]
            # A path to a key is not the key, and neither is the name of a variable that holds it.
            if not (value.startswith(("/", "$")) or re.fullmatch(_PLAINLY_HARMLESS, value)):
                name = match.groupdict().get("name", "credentials").removeprefix("-D")
                yield FoundSecret(
                    name.strip("-").upper().replace("-", "_"), value, match.start("value")
                )


def without_credentials(text: str) -> str:
    """Takes the user, password and query out of every address: each can hold a token."""
    text = re.sub(r"(?<=://)[^\s/]*@", "", text)
    text = re.sub(r"(?<![^\s'])[^\s/:@']+:[^\s/@]+@", "", text)  # user:password@host:path
    return re.sub(r"(://[^\s?']*)\?[^\s']*", r"\1", text)


# Shorter values would be found inside unrelated words.
_SHORTEST_SOUGHT = 6


def secrets_of(environment: Mapping[str, str], steps: tuple[Step, ...] = ()) -> dict[str, str]:
    """The secret-looking variables, and the secrets in the commands, each under a name."""
    pairs = [*environment.items(), *(pair for step in steps for pair in step.variables)]
    secrets = {
        name: value for name, value in pairs if name.isidentifier() and is_secret(name, value)
    }
    for step in steps:
        for _, (name, value, _) in _in_command(step.command):
            if value not in secrets.values():
                secrets[f"{name}_{len(secrets)}" if name in secrets else name] = value
    copies = (pair for step in steps for pair in step.variables if holds_any(pair[1], secrets))
    return secrets | dict(copies)


def _in_command(command: tuple[str, ...]) -> Iterator[tuple[int, FoundSecret]]:
    """Each secret with the index of its word. Its `start` counts in that word."""
    assignments = set()
    for index, word in enumerate(command):
        name, _, value = word.partition("=")
        if name.isidentifier() and is_secret(name, value) and not value.startswith("/"):
            assignments.add(index)
            yield index, FoundSecret(name, value, len(name) + 1)
    starts = [0, *accumulate(len(word) + 1 for word in command)]
    # The words before may say what this one is, as in `docker login -p WORD`.
    found = {*secrets_in(" ".join(command))}
    # A header's value runs on to the end of the line, and so would swallow a later header.
    for word, start in zip(command, starts, strict=False):
        alone = secrets_in(word) if ":" in word and len(command) > 1 else ()
        found |= {each._replace(start=each.start + start) for each in alone}
    for name, value, place in sorted(
        found, key=lambda each: (each.start, -len(each.value), each.name)
    ):
        index = bisect_right(starts, place) - 1
        word, start = command[index], place - starts[index]
        # The value of an option is all the rest of its word, with any blanks and quotes.
        is_entry = re.fullmatch(r"-D[\w-]+(?::\w+)?=", word[:start]) and " -" not in word
        is_option = re.fullmatch(r"(?:--[\w-]+=)?", word[:start])
        is_rest = (is_entry or is_option) and name != "CREDENTIALS"
        value = word[start:] if is_rest else word[start : start + len(value)]
        if value and index not in assignments:
            yield index, FoundSecret(name, value, start)


def values_to_hide(secrets: Iterable[str]) -> set[str]:
    """The secrets and their secret parts, such as the password in a proxy's address."""
    values = set(secrets)
    inner = {value: {found.value for found in secrets_in(value)} - {value} for value in values}
    plain = {part for value in values for part in inner[value] or (value,)}
    values |= plain
    values |= {x.partition(":")[2] for x in values if x.count(":") == 1 and "/" not in x}
    return values.union(*map(_pieces, plain))


def _pieces(secret: str) -> Iterator[str]:
    """What is left of it once a tool has quoted, expanded or split it."""
    if not secret.startswith(("/", "~/", "./")):
        escaped = secret.replace("\\", "\\\\")
        yield from (escaped, escaped.replace("'", "\\'"), escaped.replace('"', '\\"'))
        yield secret.replace("'", "'\\''")
        yield re.sub(r"[^\w@%+=:./-]", r"\\\g<0>", secret)  # as bash's printf %q does
        # make takes one letter after a $ for a variable, and a shell a whole name.
        yield from (re.sub(used, "", secret) for used in (r"\$.", r"\$\w*", r"\$(?=\$)", r"\\"))
        yield from re.findall(r"""[^\n\r'"\\$`]{8,}""", secret)
        words = () if "\n" in secret.strip() else re.findall(r"[^\W_]{5,}", secret)
        yield from (word for word in words if re.search(_RANDOM, word))


def replace_secrets(text: str, found: Iterable[FoundSecret], by: str = HIDDEN) -> str:
    """`by` may hold {} for the secret's name. Those that overlap are replaced as one."""
    kept: list[str] = []
    end = 0
    for name, value, start in sorted(found, key=lambda one: (one.start, -len(one.value))):
        if start >= end:
            kept += text[end:start], by.format(name)
        end = max(end, start + len(value))
    return "".join([*kept, text[end:]])


def conceal(text: str, known: Iterable[str]) -> str:
    """Hides secrets in text that must stay readable, such as source: `key=len` is left alone."""
    for value in sorted((one for one in known if _is_sought(one) and one in text), key=len)[::-1]:
        # A plain word, as in PROJECT_KEY=engine, is no secret where it is part of a path or a name.
        is_word = re.fullmatch(r"[A-Z]?[a-z_-]+\d?", value)
        edges = (r"(?<![\w/.-])", r"(?![\w/-]|\.\w)") if is_word else ("", "")
        text = re.sub(re.escape(value).join(edges), HIDDEN, text)
    certain = (
        found
        for found in secrets_in(text)
        if found.name in ("CREDENTIALS", "AUTHORIZATION", "BEARER")
        or re.fullmatch(r"(?=.*\d)[\w+/=.~@!#%-]{8,}[),>]*", found.value)
    )
    return replace_secrets(text, certain)


def _is_sought(secret: str) -> bool:
    # A path to a key file is not the key, and may be part of other paths.
    return len(secret) >= _SHORTEST_SOUGHT and not secret.startswith("/")


def holds_any(text: str, secrets: Mapping[str, str]) -> bool:
    return any(_is_sought(secret) and secret in text for secret in secrets.values())


def withhold(steps: tuple[Step, ...], secrets: Mapping[str, str]) -> tuple[Step, ...]:
    """The steps with `${NAME}` wherever a secret's value stood."""

    names = {value: name for name, value in secrets.items()}
    sought = sorted(filter(_is_sought, names), key=len, reverse=True)

    def hide(command: tuple[str, ...]) -> tuple[str, ...]:
        places: list[list[FoundSecret]] = [[] for _ in command]
        for index, found in _in_command(command):
            places[index].append(found._replace(name=names.get(found.value, found.name)))
        for word, in_word in zip(command, places, strict=True):
            for value in (value for value in sought if value in word):
                starts = (match.start() for match in re.finditer(re.escape(value), word))
                in_word += (FoundSecret(names[value], value, start) for start in starts)
        return tuple(map(replace_secrets, command, places, ["${{{}}}"] * len(command)))

    return tuple(
        step._replace(
            command=hide(step.command),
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
