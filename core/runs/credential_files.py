"""Finds the secrets that a build may have read from a file, and printed under a harmless name."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ..base.files import read_text
from ..base.paths import ASIDE, CMAKE_CACHE, COMPILED_SUFFIXES, HEADER_SUFFIXES
from ..base.walk import listing, walk
from .secrets import SECRET_KEY, secrets_in, values_to_hide

_IN_HOME = (
    *(".netrc", ".git-credentials", ".pypirc", ".npmrc", ".condarc", ".pgpass", ".my.cnf"),
    *(".vault-token", ".aws/credentials", ".docker/config.json", ".kaggle/kaggle.json"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml"),
    *(".gradle/gradle.properties", ".pip/pip.conf", ".config/pip/pip.conf", ".config/gh/hosts.yml"),
    *(".config/git/credentials", ".cache/huggingface/token", ".huggingface/token"),
)
_FOR_SECRETS = (
    r"(?i)(?<![a-z])(\w*secrets?|credentials?|creds|\w*token|passw(or)?ds?|(api)?key|auth|private"
    r"|env(rc)?|netrc|npmrc|pypirc|pgpass)(?![a-z])"
)
_SURELY_FOR_SECRETS = r"(?i)^\.env|\.(env|token)$|^\.?(secrets?|credentials)\b"
_SOURCES = (*COMPILED_SUFFIXES, *HEADER_SUFFIXES, ".py")
_SKIPPED = (".git", ASIDE, "CMakeFiles", "site-packages", "node_modules")
_MOST_ENTRIES, _LONGEST, _MOST_TEXT = 20_000, 32 << 10, 1 << 20
# What has a digit and no blank is hardly a word that a log holds for another reason.
_CERTAIN = r"(?=.*\d)(?=.*[A-Za-z])\S{8,}"
# In a file for secrets, their place or their looks are enough.
_FORMS = (
    r"\A\s*(?:[^\s=<:]+:)?([^\s=<:]{8,}=*)\s*\Z",
    r"(?i)\bpassword\s+(?![=:])(\S{6,})",  # .netrc
    r"(?i)<(?:password|passphrase|token)>([^<]{6,})<",  # Maven
    r"(?m)^(?:[^:\s]+:){4}(\S{6,})$",  # .pgpass
    r"""(?im)(?:pass(?:w(?:or)?d)?|secret|token|key)["']?[ \t]*(?:[:?]?=|:)[ \t]*["']?"""
    r"""([^\s"'$=][^\s"'$]{7,})""",
    # .env takes the rest of the line. JSON may break the line, or have a list.
    r"""(?im)(?:pass(?:w(?:or)?d|phrase)?|secret|token)=([^\s"'$][^\r\n#]{6,}[^\s#])""",
    r"""(?i)(?:pass(?:w(?:or)?d)?|secret|token|key)s?"?(?:=|:[\s[]{0,80})"((?:[^"\\\n]|\\.){8,})\"""",
    r"""[=:][ \t"']{0,9}((?=[\w+/-]{0,80}?(?:[A-Za-z]\d+[A-Za-z]+\d))[\w+/-]{12,}=*)""",
)
# A quoted value with line breaks, and a block of YAML.
_ON_SEVERAL_LINES = (
    r"""(?i)(?:pass(?:w(?:or)?d|phrase)?|secret|token|key)"?[ \t]*[=:][ \t]*"""
    r"""(?:["']{1,3}([^"'\n]{0,4000}\n[^"']{1,8000})["']|[|>][+-]?\r?\n((?:[ \t]+\S+\r?\n?)+))"""
)
_NAME = rf"(?i:(?P<password>passw(?:or)?d|passphrase|_pass|_pwd?)|token|secret|{SECRET_KEY})\b"
# Each language assigns in its own way. In any, the value is quoted soon after the name, or it is
# the only word that follows.
_NEAR_A_NAME = (
    r"""(?:[^;]{0,80}?["']|[ \t:?=]{1,40}(?=\S{8,200}[ \t]{0,40}\r?$))"""
    r"""(?P<value>[\w+/=~@!#%-]{8,200})(?![^\s"'])"""
)
# After a plain assignment it may hold any character. Outside source code it needs no quotes.
_QUOTED = r"""(?:\[\w{0,9}\])?["']?[ \t:?+=]{1,40}(["'])(?P<value>(?:(?!\2).){8,200})\2"""
_TO_THE_END = (
    r"""(?:[ \t:?+]{0,40}=[ \t]{0,40}|: (?=\S{8,200}\r?$))"""
    r"""(?P<value>[^\s"'=][^\r\n]{6,200}?\S)(?:[ \t]{1,40}(?:#.*)?)?\r?$"""
)
# Unlike utf8_to_utf16 or llama-7b.
_LOOKS_RANDOM = r"(?=.*\d)(?:(?=.*[A-Z])(?=.*[a-z])|(?!.*_)(?=.*\d[A-Za-z]+\d)|[-A-Z\d]{16,}$)"
_OF_OPTIONS = (CMAKE_CACHE, "meson-private/cmd_line.txt", "config.status")
_OPTION = r"""(?m)^(?:S\[")?(\w+)(?:"\]|:STRING|:UNINITIALIZED| )= ?"?([^\s"]{8,})"?$"""


def secrets_in_files(projects: Iterable[str], homes: Iterable[str]) -> set[str]:
    """From the usual files for secrets, and from the other small files nearest to the top."""
    own = [os.path.join(home, name) for home in set(homes) for name in _IN_HOME]
    others: list[str] = []
    for path, is_for_secrets in chain(*map(_files, dict.fromkeys(projects))):
        (own if is_for_secrets else others).append(path)
    found = {value for _, text in _texts(own, _MOST_TEXT) for value in _secrets_of(text)}
    return values_to_hide(found.union(_certain_in(others)))


def secrets_at_top(folders: Iterable[str]) -> Iterator[str]:
    """From .env and the like. This is quick enough for every build."""
    paths = [
        os.path.join(folder, name)
        for folder in set(folders)
        for name in listing(folder)
        if re.search(_SURELY_FOR_SECRETS, name)
    ]
    sources = [path for path in paths if path.endswith(_SOURCES)]
    for _, text in _texts([path for path in paths if path not in sources], _LONGEST):
        yield from _secrets_of(text)
    yield from _certain_in(sources)


def secrets_in_options(build_folder: str) -> Iterator[str]:
    """A build folder remembers the options that only its first command was given."""
    for name in _OF_OPTIONS:
        for option in re.findall(_OPTION, read_text(build_folder, name, limit=_MOST_TEXT)):
            if re.fullmatch(_CERTAIN, option[1]):
                yield from (each.value for each in secrets_in("=".join(option)))


def _certain_in(paths: list[str]) -> Iterator[str]:
    for path, text in _texts(paths, _LONGEST):
        named = (each.value for each in secrets_in(text))
        yield from (value for value in named if re.fullmatch(_CERTAIN, value))
        yield from _after_a_name(text, is_source=path.endswith(_SOURCES))


def _after_a_name(text: str, is_source: bool = False) -> Iterator[str]:
    """A password need not look random, if it is plainly assigned."""
    if not re.search(_NAME, text):
        return
    # A makefile may give the value in the next line.
    text = re.sub(r"(?m)^define (\w+)[ :?=]*\r?\n", r"\1 = ", re.sub(r"\\\r?\n[ \t]*", " ", text))
    forms = (_NEAR_A_NAME, _QUOTED) if is_source else (_NEAR_A_NAME, _QUOTED, _TO_THE_END)
    for form in forms:
        for found in re.finditer(_NAME + form, text, re.MULTILINE):
            value, is_password = found["value"], found["password"] and form != _NEAR_A_NAME
            if value[0] not in "/$" and (is_password or re.match(_LOOKS_RANDOM, value)):
                yield value


def _files(top: str) -> Iterator[tuple[str, bool]]:
    for folder, _, names in walk(top, _MOST_ENTRIES, _SKIPPED):
        holds_secrets = re.search(r"(?i)/\.?(secrets?|credentials)$", folder[len(top) :])
        for name in names:
            is_named = re.search(_FOR_SECRETS, name) and not name.endswith(_SOURCES)
            yield os.path.join(folder, name), bool(holds_secrets or is_named)


def _texts(paths: list[str], longest: int) -> Iterator[tuple[str, str]]:
    room = _MOST_TEXT
    for path in paths:
        text = read_text(path, limit=longest) if room > 0 else ""
        # In UTF-16, every other byte of a Latin text is zero. A binary has longer runs of them.
        if text and "\0\0" not in text:
            room -= len(text)
            yield path, text.replace("\0", "")


def _secrets_of(text: str) -> Iterator[str]:
    for secret in secrets_in(text):
        yield from secret.value.splitlines()  # a private key may be printed in part
    yield from _after_a_name(text)
    for value in (value for form in _FORMS for value in re.findall(form, text)):
        yield from (value, value.replace('\\"', '"'))
    for value in map("".join, re.findall(_ON_SEVERAL_LINES, text)):
        yield from (line for line in map(str.strip, value.splitlines()) if len(line) >= 8)
