"""Builds for GPU architectures that the toolkit knows and this machine's GPUs run."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from ...buildsystems.answers import Setting
from ...buildsystems.build import Build
from ...buildsystems.flags import gencodes
from ...machine.architectures import best_for, parse, will_run
from ...machine.facts import Toolkit
from ..adjust import plan_for, plan_of_edits
from ..case import Case
from ..culprit import Invocation, failed_invocation, owner
from ..gencodes import in_script, in_setting, in_words, spelt_out, stand_ins, with_stand_ins
from ..plan import Plan
from ..scripts import edits

_ID = "cuda-architecture"
_REBUILDS = "every CUDA file"
_OPTION = r"--?(gencode|generate-code|arch|gpu-architecture|code|gpu-code)"


def cuda_architecture(case: Case) -> Iterator[Plan]:
    toolkit = case.facts.used.toolkit or next(iter(case.facts.toolkits), None)
    if toolkit is None or not toolkit.architectures:
        return
    job, gpus = failed_invocation(case), case.facts.gpus.capabilities
    # nvcc names only the first that it rejects.
    asked = [*case.facts.used.architectures, *spelt_out(" ".join(job.words) if job else "")]
    swaps = stand_ins(toolkit, gpus, [*asked, case.detail("architecture") or ""])
    swaps = swaps or _for_another_gpu(case, toolkit)
    wanted = _wanted(case, toolkit, asked, swaps)
    title = f"Build for architecture {', '.join(wanted)}"
    by_knob = plan_for(
        case,
        _ID,
        title,
        lambda build: build.set_architectures(wanted),
        within=owner(case),
        tweak=partial(_only_for, wanted),
        recompile=True,
        rebuilds=_REBUILDS,
    )
    from_knob = _is_from_knob(case, swaps)
    plans = [_by_settings(case, swaps)] if swaps else []
    # A value that the user chose is not the scripts' fault, even if they mention it too.
    if swaps and not (from_knob and by_knob):
        plans.append(_by_edit(case, swaps))
    if from_knob and by_knob and set(wanted) == set(_swapped(asked, swaps)):
        plans = [by_knob]  # both come to the same
    # The knob does nothing about a value that comes from elsewhere.
    elif case.build.knobs.architectures or not any(plans) or (gpus and from_knob):
        plans.insert(0, by_knob)
    caution = "" if gpus else "No GPU is visible here: check that this suits the one it is for."
    yield from (replace(plan, caution=caution) for plan in plans if plan)


def _for_another_gpu(case: Case, toolkit: Toolkit) -> dict[str, str]:
    """If the toolkit takes what was asked for, but none of it runs here, one entry must change."""
    asked = parse(case.facts.used.architectures)
    unserved = (gpu for gpu in case.facts.gpus.capabilities if not will_run(asked, gpu))
    needed = next(filter(None, (best_for(toolkit, gpu) for gpu in unserved)), None)
    if needed is None or not asked:
        return {}
    return {min(asked, key=lambda each: abs(each.number - needed.number)).name: needed.name}


def _wanted(case: Case, toolkit: Toolkit, asked: list[str], swaps: Mapping[str, str]) -> list[str]:
    for_gpus = [best_for(toolkit, gpu) for gpu in case.facts.gpus.capabilities]
    if any(for_gpus):
        return list(dict.fromkeys(each.name for each in for_gpus if each))
    names = _swapped(asked, swaps) or [*swaps.values()]
    # With nothing to go by, the oldest that will do: its PTX runs on every later GPU.
    least = next(iter(parse(case.detail("version") or "")), None)
    known = [each for each in parse(toolkit.architectures) if not least or each >= least]
    enough = [name for name in names if name in {each.name for each in known}]
    return list(dict.fromkeys(enough)) or [each.name for each in sorted(known)[:1]]


def _swapped(asked: list[str], swaps: Mapping[str, str]) -> list[str]:
    return [swaps.get(each.name, each.name) for each in parse(asked)]


def _is_from_knob(case: Case, swaps: Mapping[str, str]) -> bool:
    value = owner(case).entries().get("CMAKE_CUDA_ARCHITECTURES", "")
    return any(each.name in swaps for each in parse(value))


def _by_settings(case: Case, swaps: Mapping[str, str]) -> Plan | None:
    """Changes only the offending entries, in whichever options and variables they stand."""
    return plan_for(
        case,
        _ID,
        _title(swaps),
        partial(_in_settings, swaps=swaps),
        within=owner(case),
        tweak=partial(_in_command, swaps),
        recompile=True,
        rebuilds=_REBUILDS,
    )


def _by_edit(case: Case, swaps: Mapping[str, str]) -> Plan | None:
    purpose = f"replace architecture {', '.join(swaps)}, and nothing else"
    rewrite = partial(in_script, swaps=swaps)
    changes = edits(owner(case), purpose, rewrite) or edits(case.build, purpose, rewrite)
    if not changes:
        return None
    title = f"{_title(swaps)}, by an edit"
    return plan_of_edits(case, _ID, title, changes, partial(_in_command, swaps), _REBUILDS)


def _title(swaps: Mapping[str, str]) -> str:
    return f"Build for architecture {in_words(swaps)}"


def _in_command(swaps: Mapping[str, str], job: Invocation) -> Invocation:
    return job._replace(words=tuple(with_stand_ins(word, swaps) for word in job.words))


def _in_settings(build: Build, swaps: Mapping[str, str]) -> Setting | None:
    def changed(settings: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
        new = ((name, in_setting(name, value, swaps)) for name, value in settings.items())
        return tuple((name, _once_each(value)) for name, value in new if value != settings[name])

    assignments = dict(word.split("=", 1) for word in build.call.values("") if "=" in word)
    options = {name.partition(":")[0] for name, _ in build.configuration().options}
    entries = {
        n: v for n, v in build.entries().items() if n in options or n.startswith("CMAKE_CUDA_")
    }
    setting = Setting(
        entries=changed(entries),
        variables=changed(build.environment),
        arguments=tuple(f"{name}={value}" for name, value in changed(assignments)),
    )
    return setting if setting != Setting() else None


def _once_each(value: str) -> str:
    return ";".join(dict.fromkeys(value.split(";")))


def _only_for(wanted: list[str], job: Invocation) -> Invocation:
    pairs = zip(("", *job.words), job.words, strict=False)
    kept = (
        w
        for before, w in pairs
        if not re.fullmatch(_OPTION, before) and not re.match(f"{_OPTION}(=|$)", w)
    )
    return job._replace(words=(*kept, *gencodes(wanted)))
