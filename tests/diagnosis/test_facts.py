"""What a recorded run's machine facts add to a diagnosis, and that a saved log gets none."""

import pytest

from buildmedic.core.diagnosis.diagnose import parallel_race
from buildmedic.core.machine.compatibility import cuda_release
from buildmedic.core.machine.facts import (
    Checkout,
    Compiler,
    Facts,
    Gpu,
    GpuReport,
    Limits,
    Submodule,
    Toolchain,
)
from buildmedic.core.project.profile import Fault, Profile
from buildmedic.core.recorder.jobs.kills import JobPeak, Kills
from support.diagnosing import analysed, cause_of

AMPERE = GpuReport(gpus=(Gpu(0, "RTX 3090", capability=86),), driver="550.54", driver_cuda="12.4")
KILLED = (
    "g++: fatal error: Killed signal terminated program cc1plus\nmake: *** [M:3: big.o] Error 1"
)
BIG = JobPeak("src/big.cc", "big.o", 3 * 2**30, oom_killed=True)
NO_CMAKELISTS = (
    "CMake Error at CMakeLists.txt:4 (add_subdirectory):\n  The source directory\n\n"
    "    /src/{}\n\n  does not contain a CMakeLists.txt file."
)
UNDEFINED = "main.cc:(.text+0x9): undefined reference to `frame_size()'"


def gcc(version):
    return Compiler("gcc", version, cxx="/opt/bin/g++", cc="/opt/bin/gcc")


def with_cuda(version, gpus=AMPERE, **used):
    return Facts(gpus=gpus, used=Toolchain(cuda=True, toolkit=cuda_release(version), **used))


def with_submodule(state, **fields):
    submodule = Submodule("libs/codec", state, pinned="a" * 40, commit="b" * 40, **fields)
    return Facts(checkout=Checkout("/src", "c" * 40, submodules=(submodule,)))


def missing_header(name):
    return f"main.cc:1:10: fatal error: {name}: No such file or directory"


def test_an_architecture_is_placed_against_the_toolkit_and_the_gpu():
    log = "nvcc fatal   : Unsupported gpu architecture 'compute_100'"
    cause = cause_of(log, facts=with_cuda("12.2"))
    assert cause.summary == "compute_100 is newer than CUDA 12.2 knows (50 to 90); your GPU is 8.6."
    assert "CUDA 12.8 or later" in cause.advice
    assert cause_of(log).summary == "compute_100 is newer than this CUDA toolkit knows."


def test_a_dropped_architecture_is_called_old():
    log = "nvcc fatal   : Unsupported gpu architecture 'compute_60'"
    cause = cause_of(log, facts=with_cuda("13.0", GpuReport()))
    assert cause.summary == "compute_60 is older than CUDA 13.0 still supports (75 to 121)."


def test_no_kernel_image_names_what_was_built_and_the_gpu():
    log = "CUDA error: no kernel image is available for execution on the device"
    cause = cause_of(log, facts=with_cuda("12.2", architectures=("90-real",)))
    assert cause.id == "cuda-arch-unsupported"
    assert "your GPU (8.6)" in cause.summary
    assert "built for 90" in cause.summary


def test_an_insufficient_driver_is_no_driver_where_there_is_none():
    log = "CUDA error: CUDA driver version is insufficient for CUDA runtime version"
    bare = with_cuda("13.0", GpuReport(problem="No NVIDIA driver is installed."))
    assert cause_of(log, facts=bare).id == "gpu-unavailable"
    cause = cause_of(log, facts=with_cuda("13.0"))
    assert cause.id == "cuda-version-mismatch"
    assert "driver 550.54 is for CUDA 12.4" in " ".join(cause.evidence)


@pytest.mark.parametrize(
    ("host", "file", "expected"),
    [
        ("14.3.0", "/usr/include/wchar.h", "cuda-host-compiler"),
        ("14.3.0", "k.cu", "source-error"),
        ("12.2.0", "/usr/include/wchar.h", "source-error"),
    ],
)
def test_errors_in_system_headers_are_laid_to_an_unsupported_host(host, file, expected):
    log = f'{file}(3): error: expected a ";"\nmake: *** [Makefile:3: k.cu.o] Error 1'
    assert cause_of(log, facts=with_cuda("12.2", cuda_host=gcc(host))).id == expected


@pytest.mark.parametrize(
    ("version", "expected"), [("7.3.0", "compiler-too-old"), ("12.2.0", "language-standard")]
)
def test_the_compilers_version_decides_between_a_flag_and_a_newer_one(version, expected):
    log = "a.cc:4:6: error: 'span' in namespace 'std' does not name a template type"
    cause = cause_of(log, facts=Facts(used=Toolchain(cxx=gcc(version))))
    assert (cause.id, cause.details["standard"]) == (expected, "c++20")
    assert f"The compiler is g++ {version} (/opt/bin/g++)." in cause.evidence


def test_a_name_that_the_default_standard_has_lacks_its_include():
    log = (
        "g++ -c a.cc -o a.o\na.cc:2:6: error: 'filesystem' in namespace 'std' does not name a type"
    )
    compiler = Compiler("gcc", "12.2.0", cxx="g++", cc="gcc", default_standard=17)
    assert cause_of(log, facts=Facts(used=Toolchain(cxx=compiler))).id == "source-error"
    assert cause_of(log).id == "language-standard"


@pytest.mark.parametrize("state", ["never-fetched", "emptied"])
@pytest.mark.parametrize(
    "log",
    [
        missing_header("codec/frame.h"),
        missing_header("frame.h"),
        "make: *** No rule to make target 'libs/codec/frame.c', needed by 'frame.o'.  Stop.",
        "make[1]: Entering directory '/src/libs/codec'\n"
        "make[1]: *** No targets specified and no makefile found.  Stop.\n"
        "make[1]: Leaving directory '/src/libs/codec'",
        NO_CMAKELISTS.format("libs/codec"),
    ],
)
def test_a_file_of_an_empty_submodule(state, log):
    cause = cause_of(log, facts=with_submodule(state))
    assert (cause.id, cause.details["submodule"]) == ("submodule-missing", "libs/codec")
    assert cause.fixes == ("repair-submodules",)


@pytest.mark.parametrize(
    ("log", "facts", "expected"),
    [
        (missing_header("zlib.h"), with_submodule("never-fetched"), "header-missing"),
        (missing_header("frame.h"), with_submodule("emptied", needed=False), "header-missing"),
        (missing_header("vendor/codec/frame.h"), with_submodule("ok"), "header-missing"),
        (UNDEFINED, with_submodule("wrong-commit"), "submodule-missing"),
        (UNDEFINED, with_submodule("wrong-commit", own_commits=True), "link-undefined-symbol"),
        (NO_CMAKELISTS.format("tools"), with_submodule("ok"), "input-missing"),
        (UNDEFINED, with_submodule("ok"), "link-undefined-symbol"),
        ("main.cc:3:1: error: expected ';'", with_submodule("wrong-commit"), "source-error"),
    ],
)
def test_a_submodule_is_blamed_only_for_what_it_can_cause(log, facts, expected):
    assert cause_of(log, facts=facts).id == expected


def test_a_counted_kill_names_the_file_and_its_peak():
    cause = cause_of(KILLED, kills=Kills(1, "cgroup", (BIG,)))
    assert (
        cause.summary == "Memory ran out, and the kernel killed the job for src/big.cc at 3.0 GB."
    )
    assert "counted 1 out-of-memory kill in this cgroup" in " ".join(cause.evidence)


def test_a_kill_that_the_kernel_did_not_count_is_not_laid_to_it():
    cause = cause_of(KILLED, kills=Kills(0, "cgroup"))
    assert cause.id == "out-of-memory"
    assert "not by the kernel" in cause.summary


def test_a_silent_failure_is_explained_by_a_kill_of_ours_alone():
    log = "make: *** [Makefile:3: big.o] Error 1"
    assert cause_of(log, kills=Kills(1, "host", (BIG,))).id == "out-of-memory"
    assert cause_of(log, kills=Kills(1, "host")).id == "unknown"


def test_a_fault_known_upstream_comes_with_its_link():
    fault = Fault("Version 2 lacks it.", "https://example.org/1", "header-missing", "frame")
    profile = Profile("codec", faults=(fault,))
    evidence = cause_of(missing_header("frame.h"), profile=profile).evidence
    assert evidence[-1] == "Known upstream: Version 2 lacks it. https://example.org/1"
    assert len(cause_of(missing_header("other.h"), profile=profile).evidence) == 1


def test_a_race_names_its_target():
    failure, _ = analysed(f"{missing_header('table.h')}\nmake: *** [Makefile:3: main.o] Error 1")
    cause = parallel_race(failure)
    assert cause.id == "parallel-race"
    assert cause.summary.startswith("main.o fails only in a parallel build")


def test_a_limit_on_address_space_is_named_and_fewer_jobs_are_not_offered():
    log = "cc1plus: out of memory allocating 65536 bytes after a total of 3145728 bytes"
    cause = cause_of(log, facts=Facts(limits=Limits(address_space=400 * 2**20)))
    assert "400 MB that `ulimit -v` allows" in cause.summary
    assert cause.fixes == ()
    assert cause_of(log, facts=Facts()).fixes == ("fewer-jobs",)


def test_a_cuda_standard_that_the_toolkit_knows_is_blamed_on_cmake():
    log = 'CMake Error in CMakeLists.txt:\n  Target "k" requires the language dialect "CUDA20".'
    assert cause_of(log, facts=with_cuda("12.2")).id == "cmake-too-old"
    assert cause_of(log, facts=with_cuda("11.8")).id == "cuda-version-mismatch"


def test_only_the_variable_that_hides_every_gpu_is_blamed():
    def evidence(gpu):
        facts = with_cuda("12.4", GpuReport((gpu,), driver="550.54", visible_devices="0"))
        return " ".join(cause_of("CUDA error: no CUDA-capable device", facts=facts).evidence)

    assert "hides every GPU" in evidence(Gpu(0, capability=86, visible=False))
    assert "hides every GPU" not in evidence(Gpu(0, problem="The GPU can no longer be reached."))
