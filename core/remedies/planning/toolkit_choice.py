"""Chooses CUDA releases by the error, the code, the framework, the driver and the GPU."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...base.versions import major, version_numbers
from ...command import architectures
from ...diagnosis.ports import port_named
from ...machine.compatibility import (
    Lifetime,
    accepts_host,
    cuda_releases,
    cuda_table,
    driver_verdict,
    interfaces_in,
)
from ...machine.facts import Toolkit
from ...packages.cuda.libraries import libraries
from ...project.dependencies.cuda import CudaUse
from ..context import FixContext

_VERSION = r'(?:CUDA |version |v)*"?(\d\d?(?:\.\d)?)(?:\.\d+)?\b"?'
_AT_LEAST = rf"(?:at least|>=|minimum(?: is| of)?) ?{_VERSION}|{_VERSION}(?:\+| (?:or|and) (?:higher|later|newer|above|greater))"  # noqa: E501
_AT_MOST = rf"(?:at most|up to|<=) ?{_VERSION}|{_VERSION} (?:or|and) (?:earlier|older|lower|below)"
_REFUSED = r"(?:not|n't|un) ?supported|not support|incompatible"


class ToolkitChoice:
    def __init__(self, context: FixContext, use: CudaUse) -> None:
        self._context, self._use = context, use
        self._used, self._gpus = context.facts.used, context.facts.gpus
        failure = context.failure
        self._error = "\n".join((failure.text, *failure.context)) if failure else ""
        framework = self._used.framework
        self._framework = framework.cuda if framework else None

    def among(self, toolkits: Iterable[Toolkit]) -> list[Toolkit]:
        """The toolkits that may help, best first, and each release once."""
        fitting: dict[str, Toolkit] = {}
        for each in filter(self._may_help, toolkits):
            fitting.setdefault(each.version, each)
        return sorted(fitting.values(), key=self._doubts)

    def to_download(self) -> list[Toolkit]:
        """The best release that is not installed, if there is a reason to think that it helps."""
        installed = {each.version for each in self._context.facts.toolkits}
        releases = (each for each in cuda_releases() if each.version in cuda_table().downloadable)
        fitting = self.among(each for each in releases if each.version not in installed)
        current = self._used.toolkit
        if current is None or self._is_ruled_out(current):
            return fitting[:1]
        if self._context.cause_id == "cuda-arch-unsupported":
            newer = {str(gpu) for gpu in self._gpus.capabilities} - {*current.architectures}
            return [each for each in fitting if newer & {*each.architectures}][:1]
        if not re.search(r"has no member|is undefined|not a member|not declared", self._error):
            return []
        # A name that our table lacks was most likely removed by the last major release, or else
        # added by a later minor one.
        later = [x for x in fitting if major(x.version) == major(current.version)]
        later = [x for x in later if version_numbers(x.version) > version_numbers(current.version)]
        earlier = [x for x in fitting if major(x.version) < major(current.version)]
        return earlier[:1] or sorted(later, key=lambda each: version_numbers(each.version))[-1:]

    def _may_help(self, toolkit: Toolkit) -> bool:
        context, current, host = self._context, self._used.toolkit, self._used.cuda_host
        is_same = current is not None and toolkit.version == current.version
        if is_same and context.cause_id != "cuda-toolkit-missing" and not self._is_mixed:
            return False
        if is_same and self._is_mixed and current and toolkit.root == current.root:
            return False
        if any(each.newest_major_for(self._error) for each in libraries().values()):
            return False  # it is a library's version that is wrong
        is_about_host = context.cause_id == "cuda-host-compiler"
        if is_about_host and host and accepts_host(toolkit, host) is False:
            return False
        wanted = context.detail("architecture")
        return (not wanted or wanted in toolkit.architectures) and not self._is_ruled_out(toolkit)

    @property
    def _is_mixed(self) -> bool:
        return self._context.rule == "toolkits-mixed"

    def _is_ruled_out(self, toolkit: Toolkit) -> bool:
        gpus, driver = self._gpus.capabilities, self._gpus.driver_cuda
        served = (architectures.best_for(toolkit, gpu) for gpu in gpus)
        if toolkit.architectures and gpus and not any(served):
            return True
        if self._framework and major(toolkit.version) != major(self._framework):
            return True
        verdict = driver_verdict(toolkit.version, driver) if driver else "runs"
        if verdict == "too-old" or (verdict == "no-ptx" and "PTX" in self._error):
            return True
        return not all(span.covers(toolkit.version) for span in self._required)

    @cached_property
    def _required(self) -> list[Lifetime]:
        context, spans = self._context, interfaces_in(self._error)
        if context.profile and context.profile.minimums.cuda:
            spans.append(Lifetime(context.profile.minimums.cuda))
        rule, version = context.rule, context.detail("version")
        if (found := port_named(rule)) and "cuda-versions" in found[0].checks:
            spans.append(Lifetime(dropped=found[1].version))
        elif rule == "toolkit-too-old" and version:
            spans.append(Lifetime(version))
        elif rule == "framework-cuda-differs" and version:
            spans.append(Lifetime(str(major(version)), str(major(version) + 1)))
            if major(context.detail("found") or "") == major(version):
                spans.append(Lifetime(version, _after(version)))
        elif context.cause_id == "cuda-version-mismatch":
            spans += stated_in(" ".join(context.message.split()))
        return spans

    @cached_property
    def _preferred(self) -> list[Lifetime]:
        """The code may use these only under a condition."""
        return interfaces_in(self._use.code)

    def _doubts(self, toolkit: Toolkit) -> tuple[float, ...]:
        used, driver, version = self._used, self._gpus.driver_cuda, toolkit.version
        asked = {each.name for each in architectures.parse(used.architectures)}
        asked |= {str(gpu) for gpu in self._gpus.capabilities}
        aim = self._framework or (used.toolkit.version if used.toolkit else cuda_table().usual)
        return (
            sum(not span.covers(version) for span in self._preferred) * (not self._framework),
            bool(driver) and driver_verdict(version, driver or "") != "runs",
            len(asked - {*toolkit.architectures}) * (not self._framework),
            abs(_ordinal(version) - _ordinal(aim) + 0.25),  # of two as near, the older
        )


def stated_in(message: str) -> Iterator[Lifetime]:
    """The releases that a project's own refusal allows."""
    if exact := re.search(rf"exact version {_VERSION}", message):
        yield Lifetime(exact[1], _after(exact[1]))
    # "CUDA 13 or later is not supported" says the opposite of "needs CUDA 13 or later".
    is_refusal = re.search(_REFUSED, message) and not re.search(r"(?i)requir|need|use", message)
    if found := re.search(_AT_LEAST, message):
        version = found[1] or found[2]
        yield Lifetime(dropped=version) if is_refusal else Lifetime(version)
    if found := re.search(_AT_MOST, message):
        following = _after(found[1] or found[2])
        yield Lifetime(following) if is_refusal else Lifetime(dropped=following)


def _after(version: str) -> str:
    """The next minor release; or the next major one, if the version names no minor."""
    first, dot, second = version.partition(".")
    return f"{first}.{int(second.partition('.')[0]) + 1}" if dot else str(int(first) + 1)


def _ordinal(version: str) -> int:
    first, second, *_ = (*version_numbers(version), 0, 0)
    return first * 100 + second
