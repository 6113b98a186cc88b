"""What a failure carries besides its line: context, place, job, trail and pointers."""

from buildmedic.core.analysis.findings import Frame
from support.logs import analyse


def failure_of(log, exit_code=None):
    return analyse(log, exit_code).failures[0]


def test_a_diagnostic_keeps_its_chains_and_notes_but_not_other_jobs_lines():
    failure = failure_of("""
        old.cc:1:1: warning: unused
        In file included from /usr/include/c++/12/algorithm:61,
                         from src/rank.cc:2:
        /usr/include/c++/12/bits/algo.h: In instantiation of 'void sort(T, T)':
        [ 12%] Building CXX object CMakeFiles/app.dir/src/other.cc.o
        src/rank.cc:9:12:   required from here
        /usr/include/c++/12/bits/algo.h:45:23: error: no match for 'operator<'
           45 |   return a < b;
              |          ~~^~~
        src/rank.cc:4:8: note: 'Row' is defined here
        src/rank.cc:20:1: error: expected ';'
    """)
    assert (failure.file, failure.line, failure.column) == (
        "/usr/include/c++/12/bits/algo.h",
        45,
        23,
    )
    assert failure.message == "no match for 'operator<'"
    assert failure.user_frame == Frame("src/rank.cc", 9, 12)
    assert failure.context[0].startswith("In file included from")
    assert failure.context[-1] == "src/rank.cc:4:8: note: 'Row' is defined here"
    assert len(failure.context) == 8


def test_the_users_own_error_needs_no_frame():
    assert failure_of("src/a.cc:1:1: error: no\n").user_frame is None


def test_a_cmake_message_is_joined_and_its_call_stack_gives_the_frame():
    failure = failure_of("""
        CMake Error at /usr/share/cmake-3.28/Modules/FindX.cmake:230 (message):
          Could NOT find X (missing: X_LIBRARY
          X_INCLUDE_DIR)
        Call Stack (most recent call first):
          /usr/share/cmake-3.28/Modules/FindY.cmake:4 (find_package)
          cmake/deps.cmake:17 (find_package)
          CMakeLists.txt:3 (include)
    """)
    assert failure.message == "Could NOT find X (missing: X_LIBRARY X_INCLUDE_DIR)"
    assert failure.user_frame == Frame("cmake/deps.cmake", 17)


def test_output_that_cmake_wrapped_is_put_together_again():
    failure = failure_of("""
        CMake Error at /usr/share/cmake/Modules/CMakeDetermineCompilerId.cmake:7 (message):
          Compiling the CUDA compiler identification source file failed.

          The output was:

          /opt/cuda/include/crt/host_config.h:143:2:
          error: #error -- unsupported GNU version! gcc versions later than 12 are
          not supported!

          # --error 0x1 --
    """)
    assert (failure.file, failure.line) == ("/opt/cuda/include/crt/host_config.h", 143)
    assert failure.message.endswith("later than 12 are not supported!")


def test_gfortran_and_python_name_the_place_above():
    fortran = failure_of("m.f90:7:4:\n\n    7 | use mpi\n      |    1\nError: No module at (1)\n")
    assert (fortran.file, fortran.line, fortran.column) == ("m.f90", 7, 4)
    python = failure_of("""
        Traceback (most recent call last):
          File "setup.py", line 8, in <module>
            build()
          File "/env/lib/site-packages/kit/ext.py", line 70, in build
            raise OSError("no toolkit")
        OSError: no toolkit
    """)
    assert (python.line, python.user_frame) == (70, Frame("setup.py", 8))


def test_the_cascade_becomes_a_breadcrumb():
    findings = analyse("""
        error: subprocess-exited-with-error
          k.cu(3): error: identifier "half" is undefined
          make[5]: *** [CMakeFiles/k.dir/build.make:76: CMakeFiles/k.dir/k.cu.o] Error 2
          make[4]: *** [CMakeFiles/Makefile2:83: CMakeFiles/k.dir/all] Error 2
          make[2]: *** [build.make:86: src/extern_x-stamp/extern_x-build] Error 2
          make: *** [Makefile:91: all] Error 2
        ERROR: Failed building wheel for ops
    """)
    (failure,) = findings.failures
    assert failure.breadcrumb == ("pip", "make", "extern_x", "nvcc")
    assert failure.job == "CMakeFiles/k.dir/k.cu.o"
    assert (findings.error_count, findings.error_lines) == (1, (2,))


def test_repeats_are_counted_with_their_files():
    failure = failure_of("".join(f"f{i % 3}.cu({i}): error: no member\n" for i in range(1, 9)))
    assert (failure.repeats, failure.repeat_files) == (8, 3)


def test_earlier_warnings_are_attached_only_if_they_bear_on_the_error():
    log = (
        "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)\n"
        "-- Could NOT find ZSTD (missing: ZSTD_LIBRARY)\n"
        + "cc -c other.c\n"
        * 40
        + "nvcc warning : The -std=c++17 flag is not supported with the configured host compiler\n"
        "a.cu:1:10: fatal error: zstd.h: No such file or directory\n"
    )
    assert [line[:22] for line in failure_of(log).warnings] == [
        "-- Could NOT find ZSTD",
        "nvcc warning : The -st",
    ]


def test_ninja_gives_job_command_and_folder():
    failure = failure_of("""
        ninja: Entering directory `out'
        FAILED: [code=1] a.o a.d
        ccache cc -c ../a.c -o a.o
        ../a.c:1:1: error: no
    """)
    assert (failure.job, failure.directory) == ("a.o", "out")
    assert failure.command == "ccache cc -c ../a.c -o a.o"


def test_makes_folder_is_the_one_that_the_failed_make_leaves():
    failure = failure_of("""
        make[1]: Entering directory '/src/lib'
        make[1]: Entering directory '/src/tools'
        cc -c a.c
        cc -c b.c
        a.c:1:1: error: no
        make[1]: *** [Makefile:2: a.o] Error 1
        make[1]: Leaving directory '/src/lib'
    """)
    assert (failure.directory, failure.command) == ("/src/lib", "cc -c a.c")


def test_a_folder_that_another_make_enters_and_leaves_is_not_the_failures():
    def visit(folder, between=""):
        return f"make: Entering directory '{folder}'\n{between}make: Leaving directory '{folder}'\n"

    error = "main.c:1:1: error: no\n"
    failed = f"{error}make: *** [Makefile:2: main.o] Error 1\n"
    for log, folder in (
        (visit("/lib") + failed, None),
        (visit("/lib") + "cc -c a.c\n" * 300 + failed, None),
        (visit("/lib") + error, None),
        (failed + visit("/doc"), None),
        (visit("/lib") + visit("/app") + visit("/lib", error), "/lib"),
        ("".join(visit(f"/{n}") for n in range(50)) + visit("/app", error), "/app"),
        (visit("/lib") + visit("/app", failed) + visit("/doc"), "/app"),
    ):
        assert failure_of(log, 2).directory == folder


def test_other_logs_are_named_but_not_those_of_configure_checks():
    failure = failure_of("""
        CMake Error at dep-build.cmake:49 (message):
          Command failed: 2

          See also

            /b/dep-stamp/dep-build-*.log

        See also "/b/CMakeFiles/CMakeError.log".
    """)
    assert failure.see_also == ("/b/dep-stamp/dep-build-*.log",)


def test_an_unknown_failure_shows_the_last_lines():
    failure = failure_of("reticulating splines\n41 splines left over\n\n", exit_code=3)
    assert (failure.log_line, failure.recognised) == (2, False)
    assert failure.context == ("reticulating splines", "41 splines left over")


def test_a_failure_without_output_has_no_line():
    findings = analyse(b"", exit_code=1)
    assert (findings.failures, findings.outcome) == ((), "failed")


def test_a_good_build_keeps_its_toolchain_and_remarks():
    findings = analyse("""
        -- The CXX compiler identification is GNU 12.2.0
        fatal: No names found, cannot describe anything.
        a.c:1:1: warning: unused
        [100%] Built target app
    """)
    assert (findings.outcome, findings.warning_count) == ("passed", 1)
    assert findings.toolchain == ("-- The CXX compiler identification is GNU 12.2.0",)
    assert [remark.log_line for remark in findings.remarks] == [2]


def test_cmakes_list_of_what_is_missing_is_part_of_the_message():
    failure = failure_of("""
        CMake Error: The following variables are used in this project, but are set to NOTFOUND.
        CUDA_cublas_LIBRARY (ADVANCED)
            linked by target "app"
        -- Configuring incomplete, errors occurred!
    """)
    assert failure.message.endswith('CUDA_cublas_LIBRARY (ADVANCED) linked by target "app"')
