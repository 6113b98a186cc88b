"""A regular expression that is compiled when it is first used. Most logs need few of ours."""

import re
from functools import cached_property
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that later calls go straight to the compiled pattern.
        self.__dict__[name] = getattr(self._compiled, name)
        return self.__dict__[name]


def lazy(pattern: str) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Lazy(pattern))
