"""Do toolkit, host compiler, architectures, driver and framework fit? Only for a CUDA build."""

from collections.abc import Iterator

from ...command.architectures import dotted
from ...machine.compatibility import accepts_host
from ...machine.facts import Facts
from ...project.profile import Minimums
from .. import mismatches
from ..finding import Finding, observed, undecided
from .toolchain import below


def checks(facts: Facts, minimums: Minimums) -> Iterator[Finding]:
    used = facts.used
    if nvcc := dict(used.missing).get("CUDA compiler"):
        found = (
            f"There is one at {kit.nvcc}: set CUDACXX, or add its folder to PATH."
            for kit in facts.toolkits
        )
        detail = f"the build will not find {nvcc}. {next(found, 'No toolkit is installed.')}"
        yield Finding("cuda-toolkit-missing", detail, title="CUDA toolkit")
    if toolkit := used.toolkit:
        too_old = below("CUDA", toolkit.version, minimums.cuda, "cuda-version-mismatch")
        yield observed("CUDA toolkit", f"{toolkit.version}, {toolkit.nvcc}", too_old)
        title = "CUDA host compiler"
        if used.cuda_host and accepts_host(toolkit, used.cuda_host) is not None:
            yield observed(title, used.cuda_host.label, mismatches.host_compiler(facts))
        elif title not in dict(used.missing):
            yield undecided(title, "only configuring will tell whether nvcc takes it")
        if used.architectures:
            wrong = mismatches.cuda_architectures(used, facts.gpus)
            yield observed("CUDA architectures", " ".join(used.architectures), wrong)
        if extended := used.framework:
            sound = f"{extended.version}, built with CUDA {extended.cuda}"
            yield observed(f"CUDA of {extended.name}", sound, mismatches.framework(facts))
    if used.cuda:
        yield _gpu(facts)


def _gpu(facts: Facts) -> Finding:
    report = facts.gpus
    problem = report.problem or next((gpu.problem for gpu in report.gpus if gpu.problem), None)
    if report.all_are_hidden:
        detail = f"CUDA_VISIBLE_DEVICES={report.visible_devices} hides every GPU."
        return Finding("gpu-unavailable", detail, status="warn", title="GPU")
    if problem and not report.capabilities:
        if report.faulty or report.gpus:
            return Finding("gpu-unavailable", problem, status="warn", title="GPU")
        return observed("GPU", problem)
    names = dict.fromkeys(
        f"{gpu.name} ({dotted(gpu.capability)})" for gpu in report.gpus if gpu.capability
    )
    sound = ", ".join(names) + (f"; driver {report.driver}" if report.driver else "")
    return observed("GPU", sound, mismatches.driver_against_toolkit(facts.used, report))
