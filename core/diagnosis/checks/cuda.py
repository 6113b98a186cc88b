"""What the toolkit, its host compiler and the GPU add to a CUDA failure."""

import re

from ...command import architectures
from ...machine.facts import Toolkit
from ..context import DiagnosisContext
from ..finding import Details, Finding, noted
from .in_use import compiles_cuda, failed_toolkit


def host_compiler(context: DiagnosisContext, details: Details) -> Finding:
    return host_compiler_unsupported(context, details) or cuda_versions(context, details)


def host_compiler_unsupported(context: DiagnosisContext, details: Details) -> Finding | None:
    facts = context.facts
    if not (facts and facts.used.toolkit):
        return None
    from .. import mismatches

    mismatch = mismatches.host_compiler(facts)
    refused = "max_version" in details
    in_system_header = "/include/" in (context.failure.file or "") and compiles_cuda(context)
    if not (mismatch and (refused or in_system_header)):
        return None
    return noted(mismatch.summary, mismatch.advice, found=facts.used.toolkit.version)


def toolkit_knows_dialect(context: DiagnosisContext, details: Details) -> Finding | None:
    """CMake blames nvcc too when it is CMake that does not know the flag."""
    from ...machine.compatibility import takes_standard

    toolkit = failed_toolkit(context)
    dialect = re.search(r'language dialect "CUDA(\d\d)"', context.error.uniform)
    if not (toolkit and dialect and takes_standard(toolkit, int(dialect[1]))):
        return None
    return noted(f"{toolkit.label} knows C++{dialect[1]}", standard=f"c++{dialect[1]}")


def host_may_be_unsupported(context: DiagnosisContext, details: Details) -> Finding | None:
    """Suspects the host compiler in a saved log, unless a template's user is to blame."""
    instantiated = re.search("instantiation|required from", context.diagnostic.uniform)
    return noted() if compiles_cuda(context) and not (context.facts or instantiated) else None


def architecture_support(context: DiagnosisContext, details: Details) -> Finding:
    toolkit = failed_toolkit(context)
    if not (toolkit and toolkit.architectures):
        return noted(gpu=_capabilities(context))
    span = architectures.span(toolkit)
    fact = f"{toolkit.label} compiles for architectures {span}"
    return noted(
        fact, _gpu_names(context), found=toolkit.version, known=span, gpu=_capabilities(context)
    )


def architecture_too_new(context: DiagnosisContext, details: Details) -> Finding | None:
    return _architecture_is("too-new", context, details)


def architecture_too_old(context: DiagnosisContext, details: Details) -> Finding | None:
    return _architecture_is("too-old", context, details)


def _architecture_is(verdict: str, context: DiagnosisContext, details: Details) -> Finding | None:
    from ...machine.compatibility import cuda_releases, releases_knowing

    parsed = architectures.parse(details.get("architecture", ""))
    if not parsed:
        return None
    (architecture,) = parsed
    toolkit = failed_toolkit(context)
    toolkits: tuple[Toolkit, ...] = (toolkit,) if toolkit else cuda_releases()
    # If the log names no toolkit, all those that refuse the architecture must agree on why.
    verdicts = {architectures.toolkit_verdict(each, architecture) for each in toolkits}
    if verdicts - {"known", "unknown-name"} != {verdict}:
        return None
    knowing = releases_knowing(architecture.name)
    if not knowing:
        return noted()
    return noted(version=knowing[0] if verdict == "too-new" else knowing[-1])


def built_architectures(context: DiagnosisContext, details: Details) -> Finding:
    if not context.facts:
        return noted()
    words = context.facts.used.architectures or architectures.in_flags(context.log.uniform)
    built = ", ".join(dict.fromkeys(each.name for each in architectures.parse(words)))
    return noted(_gpu_names(context), gpu=_capabilities(context), known=built)


def gpu_state(context: DiagnosisContext, details: Details) -> Finding:
    if not context.facts:
        return noted()
    report = context.facts.gpus
    setting = f"CUDA_VISIBLE_DEVICES={report.visible_devices!r} hides every GPU"
    return noted(report.problem, _gpu_names(context), setting if report.all_are_hidden else None)


def no_driver(context: DiagnosisContext, details: Details) -> Finding | None:
    report = context.facts.gpus if context.facts else None
    return noted(report.problem) if report and report.problem and not report.driver else None


def cuda_versions(context: DiagnosisContext, details: Details) -> Finding:
    toolkit = failed_toolkit(context)
    in_use = f"The toolkit is {toolkit.label}" if toolkit else None
    if not context.facts:
        return noted(in_use)
    from .. import mismatches

    facts = context.facts
    found = mismatches.framework(facts), mismatches.driver_against_toolkit(facts.used, facts.gpus)
    return noted(in_use, *(mismatch.summary for mismatch in found if mismatch))


def framework_lacks_cuda(context: DiagnosisContext, details: Details) -> Finding | None:
    extended = context.facts.used.framework if context.facts else None
    if extended is None or extended.cuda:
        return None
    return noted(f"{extended.name} {extended.version} was built without CUDA")


def installed_toolkits(context: DiagnosisContext, details: Details) -> Finding:
    if not context.facts:
        return noted()
    installed = [f"{each.label} is installed in {each.root}" for each in context.facts.toolkits]
    return noted(*installed or ["No CUDA toolkit was found on this machine"])


def bundled_cub(context: DiagnosisContext, details: Details) -> Finding:
    """A cub/ folder in the include chain that has no thrust/ beside it is not the toolkit's."""
    chain = "\n".join(context.diagnostic.lines)
    words = re.findall(r"[^\s:(]+", chain)
    thrusts = {word.partition("/thrust/")[0] for word in words if "/thrust/" in word}
    for word in words:
        parent, marker, _ = f"/{word}".partition("/cub/")
        parent = parent[1:]
        in_toolkit = parent in thrusts or re.search(r"(?:cuda|targets).*/include", parent, re.I)
        if marker and not in_toolkit:
            folder = f"{parent}/cub" if parent else "cub"
            return noted(f"The include chain passes through {folder}", bundled=folder)
    return noted()


def _capabilities(context: DiagnosisContext) -> str | None:
    if not context.facts:
        return None
    return ", ".join(map(architectures.dotted, context.facts.gpus.capabilities))


def _gpu_names(context: DiagnosisContext) -> str | None:
    gpus = context.facts.gpus.gpus if context.facts else ()
    names = dict.fromkeys(
        f"{gpu.name or 'a GPU'} (compute capability {architectures.dotted(gpu.capability)})"
        for gpu in gpus
        if gpu.capability
    )
    return f"This machine has {', '.join(names)}" if names else None
