"""What the toolkit, its host compiler and the GPU add to a CUDA failure."""

import re

from ...machine import architectures
from ...machine.facts import Toolkit
from ..scene import Scene
from .in_use import compiles_cuda, failed_toolkit
from .verdict import Details, Verdict, noted


def host_compiler(scene: Scene, details: Details) -> Verdict:
    return host_compiler_unsupported(scene, details) or cuda_versions(scene, details)


def host_compiler_unsupported(scene: Scene, details: Details) -> Verdict | None:
    facts = scene.facts
    if not (facts and facts.used.toolkit):
        return None
    from ...machine import mismatches

    mismatch = mismatches.host_compiler(facts)
    refused = "max_version" in details
    in_system_header = "/include/" in (scene.failure.file or "") and compiles_cuda(scene)
    if not (mismatch and (refused or in_system_header)):
        return None
    return noted(mismatch.problem, mismatch.advice, found=facts.used.toolkit.version)


def toolkit_knows_dialect(scene: Scene, details: Details) -> Verdict | None:
    """CMake blames nvcc too when it is CMake that does not know the flag."""
    from ...machine.compatibility import takes_standard

    toolkit = failed_toolkit(scene)
    dialect = re.search(r'language dialect "CUDA(\d\d)"', scene.error.uniform)
    if not (toolkit and dialect and takes_standard(toolkit, int(dialect[1]))):
        return None
    return noted(f"{toolkit.label} knows C++{dialect[1]}", standard=f"c++{dialect[1]}")


def host_may_be_unsupported(scene: Scene, details: Details) -> Verdict | None:
    """For a saved log. A template that fails as it is instantiated blames its user instead."""
    instantiated = re.search("instantiation|required from", scene.diagnostic.uniform)
    return Verdict() if compiles_cuda(scene) and not (scene.facts or instantiated) else None


def architecture_support(scene: Scene, details: Details) -> Verdict:
    toolkit = failed_toolkit(scene)
    if not (toolkit and toolkit.architectures):
        return noted(gpu=_capabilities(scene))
    span = architectures.span(toolkit)
    fact = f"{toolkit.label} compiles for architectures {span}"
    return noted(
        fact, _gpu_names(scene), found=toolkit.version, known=span, gpu=_capabilities(scene)
    )


def architecture_too_new(scene: Scene, details: Details) -> Verdict | None:
    return _architecture_is("too-new", scene, details)


def architecture_too_old(scene: Scene, details: Details) -> Verdict | None:
    return _architecture_is("too-old", scene, details)


def _architecture_is(verdict: str, scene: Scene, details: Details) -> Verdict | None:
    from ...machine.releases import cuda_releases, releases_knowing

    parsed = architectures.parse(details.get("architecture", ""))
    if not parsed:
        return None
    (architecture,) = parsed
    toolkit = failed_toolkit(scene)
    toolkits: tuple[Toolkit, ...] = (toolkit,) if toolkit else cuda_releases()
    # If the log names no toolkit, all those that refuse the architecture must agree on why.
    verdicts = {architectures.toolkit_verdict(each, architecture) for each in toolkits}
    if verdicts - {"known", "unknown-name"} != {verdict}:
        return None
    knowing = releases_knowing(architecture.name)
    if not knowing:
        return Verdict()
    return noted(version=knowing[0] if verdict == "too-new" else knowing[-1])


def built_architectures(scene: Scene, details: Details) -> Verdict:
    if not scene.facts:
        return Verdict()
    words = scene.facts.used.architectures or architectures.in_flags(scene.log.uniform)
    built = ", ".join(dict.fromkeys(each.name for each in architectures.parse(words)))
    return noted(_gpu_names(scene), gpu=_capabilities(scene), known=built)


def gpu_state(scene: Scene, details: Details) -> Verdict:
    if not scene.facts:
        return Verdict()
    report = scene.facts.gpus
    hidden = report.gpus and not report.capabilities and report.visible_devices is not None
    setting = f"CUDA_VISIBLE_DEVICES={report.visible_devices!r} hides every GPU" if hidden else None
    return noted(report.problem, _gpu_names(scene), setting)


def no_driver(scene: Scene, details: Details) -> Verdict | None:
    report = scene.facts.gpus if scene.facts else None
    return noted(report.problem) if report and report.problem and not report.driver else None


def cuda_versions(scene: Scene, details: Details) -> Verdict:
    toolkit = failed_toolkit(scene)
    in_use = f"The toolkit is {toolkit.label}" if toolkit else None
    if not scene.facts:
        return noted(in_use)
    from ...machine import mismatches

    facts = scene.facts
    found = mismatches.framework(facts), mismatches.driver_against_toolkit(facts.used, facts.gpus)
    return noted(in_use, *(mismatch.problem for mismatch in found if mismatch))


def installed_toolkits(scene: Scene, details: Details) -> Verdict:
    if not scene.facts:
        return Verdict()
    installed = [f"{each.label} is installed in {each.root}" for each in scene.facts.toolkits]
    return noted(*installed or ["No CUDA toolkit was found on this machine"])


def bundled_cub(scene: Scene, details: Details) -> Verdict:
    """A cub/ folder in the include chain that has no thrust/ beside it is not the toolkit's."""
    chain = "\n".join(scene.diagnostic.lines)
    words = re.findall(r"[^\s:(]+", chain)
    thrusts = {word.partition("/thrust/")[0] for word in words if "/thrust/" in word}
    for word in words:
        parent, marker, _ = f"/{word}".partition("/cub/")
        parent = parent[1:]
        in_toolkit = parent in thrusts or re.search(r"(?:cuda|targets).*/include", parent, re.I)
        if marker and not in_toolkit:
            folder = f"{parent}/cub" if parent else "cub"
            return noted(f"The include chain passes through {folder}", bundled=folder)
    return Verdict()


def _capabilities(scene: Scene) -> str | None:
    if not scene.facts:
        return None
    return ", ".join(map(architectures.dotted, scene.facts.gpus.capabilities))


def _gpu_names(scene: Scene) -> str | None:
    gpus = scene.facts.gpus.gpus if scene.facts else ()
    names = dict.fromkeys(
        f"{gpu.name or 'a GPU'} (compute capability {architectures.dotted(gpu.capability)})"
        for gpu in gpus
        if gpu.capability
    )
    return f"This machine has {', '.join(names)}" if names else None
