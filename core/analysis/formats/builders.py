"""The tools that run a build's jobs: make and its relatives, ninja and Bazel."""

from .format import Format, Role
from .words import COLON, SIGNAL, WORD_START

MAKE = rf"{WORD_START}(?:mingw32-|g|gnu)?make(?:\.exe|\.real|\d\d)?(?:\[(?P<level>\d+)\])?{COLON}"
UP_TO_DATE = rb"ninja: no work to do|: Nothing to be done for |' is up to date\."
# Since 4.2 the rule's place comes before the target.
_JOB = r"\[(?:[^\]]{1,600}?:\d+(?:\s?: |：)|<builtin>: )?(?P<job>[^\]]{1,1500})\]"
_STARS = "*** |: ** "
# The word may be in a legacy encoding, and so undecodable.
_EXITED = r"\S{1,12} (?!130\b)(?P<status>-?\d+)"
_NO_ERROR = (
    "Waiting for unfinished|Deleting |Es wird auf|wird gelöscht|Warte auf|Attente des|Suppression d"
    "|Se espera a|Se borra|Ожидание|Удаляется|未完了のジョブ|を削除します|正在等待|正在删除"
    "|正在刪除"
    "|Esperando que|Apagando|Attesa per|Eliminazione|기다리고|wait: No child|Warning|警告"
)

# GNU make from 3.81 on, BSD make, nmake and jom name a job when it has ended.
_MAKE_FORMATS = (
    Format(
        Role.IDENTITY,
        "make",
        "make: Entering directory|make: Leaving directory",
        r"^g?make: (?:Entering|Leaving) directory",
    ),
    Format(
        Role.NOTICE,
        "make",
        "Clock skew|in the future",
        r"Clock skew detected|has modification time .{1,30} in the future",
    ),
    Format(Role.HARMLESS, "make", _STARS, rf"{MAKE} ?\*\*\*? .{{0,400}}?(?:{_NO_ERROR})"),
    # On Windows, a makefile's questions about the machine fail one after another.
    Format(Role.HARMLESS, "make", "process_begin", r"CreateProcess\(NULL, (?:uname|which) "),
    # Stopped from outside. That is no fault of the build's, unless nothing else explains its end.
    Format(
        Role.HINT,
        "make",
        _STARS,
        rf"{MAKE} ?\*\*\* {_JOB} (?!{SIGNAL}|Terminado \(k)(?P<message>\D+|.{{1,12}} 130)$",
    ),
    Format(
        Role.IGNORED,
        "make",
        "(ignor|无视|已忽略|(無視|(игнор|(no tiene efecto|(무시",
        rf"{MAKE} ?(?:\*\*\* )?{_JOB} {_EXITED} ?[(（]",
    ),
    # Markdown may have eaten the stars.
    Format(
        Role.PROPAGATED,
        "make",
        f"{_STARS}|] Error ",
        rf"(?:{MAKE} ?(?:[*\\]{{1,6}} )?|^\*\*\* ){_JOB} {_EXITED}",
        ends_command=True,
    ),
    Format(
        Role.PROPAGATED,
        "make",
        "not remade because|wegen Fehlern nicht|refabriquée à cause|no se reconstruyó"
        "|не была пересобрана|再make できません|并未重新制作",
        MAKE,
    ),
    Format(
        Role.PROPAGATED,
        "make",
        "recipe for target",
        r"recipe for target [`'‘].{1,1500}['’] failed",
    ),
    Format(Role.PROPAGATED, "make", "*** Error code", r"^\*\*\* (?:\[.*\] )?Error code \d+$"),
    Format(
        Role.PROPAGATED,
        "nmake",
        "U1077|jom: ",
        r"NMAKE ?: fatal error U1077|^jom: .{1,600}\] Error \d",
    ),
    Format(
        Role.WRAPPER_ERROR,
        "make",
        _STARS,
        rf"{MAKE} ?\*\*\* {_JOB} (?P<message>(?:{SIGNAL}|Terminado \(killed).*)",
    ),
    # make goes on to build an included file that is absent, and stops only if it cannot.
    Format(
        Role.HINT,
        "make",
        ": No such file",
        r"^\S{0,400}(?:[Mm]akefile[\w.]*|\.mk|\.mak):\d+: \S+: No such file",
    ),
    # Cleaning a tree that was never built is a common way to start a script.
    Format(
        Role.HINT,
        "make",
        "clean'|clean’",
        rf"{MAKE} \*\*\* (?P<message>No rule to make target .(?:dist|real)?clean.\..*)",
    ),
    Format(
        Role.FATAL,
        "make",
        _STARS,
        rf"{MAKE} ?\*\*\*? (?!\[|No rule to make target .(?:dist|real)?clean.\.)(?P<message>.*)",
        ends_command=True,
    ),
    Format(
        Role.FATAL,
        "make",
        _STARS,
        rf"^(?P<file>\S{{1,600}}):(?P<line>\d+){COLON} ?\*\*\* (?P<message>.*)",
    ),
    Format(
        Role.FATAL,
        "make",
        "don't know how to make|make: Fatal error: ",
        r"make(?:\[\d+\])?: (?P<message>don't know how to make .*|Fatal error: .*)",
    ),
    Format(
        Role.PROPAGATED, "make", "Fatal errors encountered", r"make.{0,5}: Fatal errors encountered"
    ),
    Format(Role.FATAL, "nmake", "fatal error U", r"fatal error (?P<message>U\d{4}: .*)"),
    Format(
        Role.POSSIBLE_ERROR,
        "make",
        "make|process_begin",
        rf"{MAKE} (?P<message>(?:invalid|unrecognized|illegal) option.*|the .-j. option.*"
        r"|\".{1,300}\" line \d+: (?!warning).*)|^make \(e=\d+\): |^process_begin: ",
    ),
)

# ninja names a failed job before it prints the job's output, and so does Bazel.
_NINJA_FORMATS = (
    Format(Role.IDENTITY, "ninja", "ninja: Entering directory", r"ninja: Entering directory"),
    Format(Role.HARMLESS, "ninja", "interrupted by user", r"ninja: .{0,20}interrupted by user"),
    Format(Role.MILESTONE, "ninja", "no work to do", r"^ninja: no work to do"),
    Format(
        Role.PROPAGATED,
        "ninja",
        "FAILED: ",
        r"(?:^|[]|>] )FAILED: (?!Build did NOT)(?:\[code=-?\d+\] )?(?P<job>\S+)",
        opens_block=True,
    ),
    Format(
        Role.PROPAGATED,
        "ninja",
        "build stopped: |error: rebuilding",
        r"(?:ninja|samu): (?:build stopped: (?:subcommands? failed|cannot make progress)"
        r"|error: rebuilding .{1,300}: subcommand failed)",
        ends_command=True,
    ),
    Format(
        Role.FATAL,
        "ninja",
        "ninja: error|ninja: fatal|build stopped: ",
        r"\bninja(?:\.exe)?: (?:error|fatal|build stopped): "
        r"(?:(?P<file>\S{1,400}\.ninja):(?P<line>\d+): )?(?P<message>.*)",
    ),
)

_BAZEL_FORMATS = (
    Format(
        Role.SUCCESS,
        "bazel",
        "Build completed successfully",
        r"^INFO: Build completed successfully",
    ),
    Format(
        Role.WRAPPER_ERROR,
        "bazel",
        "failed: (|failed (Exit|error executing|: Traceback (",
        r"^ERROR: (?P<file>\S{1,600}):(?P<line>\d+):(?P<column>\d+): "
        r"(?P<message>(?:Traceback |.{1,600}? failed(?::? \([A-Z]|: error executing)).*)",
        opens_block=True,
    ),
    Format(
        Role.PROPAGATED,
        "bazel",
        "Build did NOT complete|failed to build|Analysis of target|error occurred during the fetch",
        r"Build did NOT complete successfully|^Target \S+ failed to build"
        r"|^ERROR: Analysis of target .{1,300} failed; build aborted$",
    ),
    Format(
        Role.WRAPPER_ERROR,
        "bazel",
        "error occurred during the fetch",
        r"An error occurred during the fetch of repository",
        opens_block=True,
    ),
    Format(
        Role.ERROR, "bazel", "Error in ", r"^Error in [a-z_]+: (?P<message>.*)", opens_block=True
    ),
    Format(
        Role.ERROR,
        "bazel",
        "ERROR: ",
        r"^ERROR: (?P<file>\S{0,600}(?:BUILD|WORKSPACE|\.bazel|\.bzl))"
        r":(?P<line>\d+):(?P<column>\d+): (?!fetching )(?P<message>.*)",
    ),
    Format(
        Role.POSSIBLE_ERROR, "bazel", "Action failed to execute", r"^Action failed to execute: "
    ),
)

FORMATS = (*_MAKE_FORMATS, *_NINJA_FORMATS, *_BAZEL_FORMATS)
