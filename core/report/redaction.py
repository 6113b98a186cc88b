"""Takes out of a text whatever would identify the user or their machine, or give away a secret."""

import os
import pwd
import re
from collections.abc import Iterable

from ..runs.folder import Run, this_host
from ..runs.printed import printed_secrets
from ..runs.secrets import (
    KNOWN_TOKENS,
    SECRET_NAME,
    SHORTEST_SOUGHT,
    URL_CREDENTIALS,
    is_secret,
    secrets_of,
)

_HIDDEN = "<redacted>"
# These say nothing of who or where, and are words of their own in any log.
_COMMON_NAMES = {
    "root",
    "user",
    "admin",
    "build",
    "builder",
    "test",
    "ubuntu",
    "debian",
    "localhost",
}
_HOME = re.compile(r"(?:(?<![\w.-])|(?<=-[IL]))(?:/home|/Users|[A-Z]:\\Users)[/\\][^/\\\s:'\"]+")
_SECRET_SETTING = re.compile(
    rf"(?<![\w-])(?=[\w-]{{0,80}}?(?:{SECRET_NAME}|(?i:sig)))"
    r"(?P<name>[\w-]{1,80})(?P<sign>[\"']?(?:=|:\w{1,12}=|: ?(?=[\"'])))"
    r"(?P<value>\"[^\"\n]*\"|'[^'\n]*'|[^\s&;'\"]+)"
)
_SECRET_OPTION = re.compile(r"(?i)(--[\w-]{0,30}(?:token|password|secret|api-?key) )[^\s-]\S*")
_SECRET_HEADER = re.compile(r"(?i)((?:authorization|cookie|-token|-key): |\bBearer )[^\n'\"]{8,}")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^`]*?(?:-----END [A-Z ]*-----|$)")


class Redaction:
    def __init__(
        self,
        secrets: Iterable[str],
        homes: Iterable[str],
        users: Iterable[str],
        hosts: Iterable[str],
    ) -> None:
        self._secrets = _longest_first(s for s in secrets if len(s) >= SHORTEST_SOUGHT)
        self._homes = _longest_first(home.rstrip("/") for home in homes)
        names = dict.fromkeys(users, "<user>")
        names |= {name: "<host>" for host in hosts for name in (host, host.partition(".")[0])}
        self._names = {name: names[name] for name in _longest_first(names.keys() - _COMMON_NAMES)}

    @classmethod
    def for_run(cls, run: Run) -> "Redaction":
        environments = (run.environment, os.environ)

        def values(*names: str) -> list[str]:
            return [found[name] for found in environments for name in names if name in found]

        homes = [*values("HOME"), os.path.expanduser("~")]
        return cls(
            secrets=[*secrets_of(os.environ).values(), *printed_secrets(run)],
            homes=[*homes, *map(os.path.realpath, homes)],
            users=[*values("USER", "LOGNAME", "SUDO_USER"), *_account_name()],
            hosts=[run.host, this_host(), *values("HOSTNAME")],
        )

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        text = _PRIVATE_KEY.sub(_HIDDEN, text)
        text = re.sub(f"{URL_CREDENTIALS}|{KNOWN_TOKENS}", _HIDDEN, text)
        text = _SECRET_HEADER.sub(rf"\1{_HIDDEN}", _SECRET_OPTION.sub(rf"\1{_HIDDEN}", text))
        text = _SECRET_SETTING.sub(_without_secret_value, text)
        for home in self._homes:
            text = re.sub(rf"{re.escape(home)}(?![\w-]|\.\w)", "~", text)
        text = _HOME.sub("~", text)
        for name, placeholder in self._names.items():
            text = re.sub(rf"(?<![^\W_]|<){re.escape(name)}(?![^\W_])", placeholder, text)
        return text


def _without_secret_value(setting: re.Match[str]) -> str:
    name, value = setting["name"].removeprefix("-D"), setting["value"]
    is_signature = name.lower() in ("sig", "signature", "x-amz-signature")
    if is_signature or (re.search(SECRET_NAME, name) and is_secret(name, value.strip("'\""))):
        return f"{setting['name']}{setting['sign']}{_HIDDEN}"
    return setting[0]


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(filter(None, set(texts)), key=len, reverse=True)


def _account_name() -> list[str]:
    try:
        return [pwd.getpwuid(os.getuid()).pw_name]
    except KeyError:
        return []
