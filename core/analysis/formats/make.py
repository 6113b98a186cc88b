"""GNU make from 3.81 on, and BSD make, nmake and jom."""

from .format import Format, Role
from .words import COLON, SIGNAL, WORD_START

MAKE = rf"{WORD_START}(?:mingw32-|g|gnu)?make(?:\.exe|\.real|\d\d)?(?:\[(?P<level>\d+)\])?{COLON}"
# Since 4.2 the rule's place comes before the target.
_JOB = r"\[(?:[^\]]{1,600}?:\d+(?:\s?: |：)|<builtin>: )?(?P<job>[^\]]{1,1500})\]"
_STARS = "*** |: ** "
# The word may be in a legacy encoding, and so undecodable.
_EXITED = r"\S{1,12} (?!130\b)(?P<status>-?\d+)"
_ASIDE = (
    "Waiting for unfinished|Deleting |Es wird auf|wird gelöscht|Warte auf|Attente des|Suppression d"
    "|Se espera a|Se borra|Ожидание|Удаляется|未完了のジョブ|を削除します|正在等待|正在删除"
    "|正在刪除"
    "|Esperando que|Apagando|Attesa per|Eliminazione|기다리고|wait: No child|Warning|警告"
)

FORMATS = (
    Format(Role.IDENTITY, "make", "make: Entering directory", r"^g?make: Entering directory"),
    Format(
        Role.NOTICE,
        "make",
        "Clock skew|in the future",
        r"Clock skew detected|has modification time .{1,30} in the future",
    ),
    Format(Role.HARMLESS, "make", _STARS, rf"{MAKE} ?\*\*\*? .{{0,400}}?(?:{_ASIDE})"),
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
        Role.RELAY,
        "make",
        f"{_STARS}|] Error ",
        rf"(?:{MAKE} ?(?:[*\\]{{1,6}} )?|^\*\*\* ){_JOB} {_EXITED}",
        closes=True,
    ),
    Format(
        Role.RELAY,
        "make",
        "not remade because|wegen Fehlern nicht|refabriquée à cause|no se reconstruyó"
        "|не была пересобрана|再make できません|并未重新制作",
        MAKE,
    ),
    Format(
        Role.RELAY,
        "make",
        "recipe for target",
        r"recipe for target [`'‘].{1,1500}['’] failed",
    ),
    Format(Role.RELAY, "make", "*** Error code", r"^\*\*\* (?:\[.*\] )?Error code \d+$"),
    Format(
        Role.RELAY,
        "nmake",
        "U1077|jom: ",
        r"NMAKE ?: fatal error U1077|^jom: .{1,600}\] Error \d",
    ),
    Format(
        Role.SECOND_HAND,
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
        closes=True,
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
    Format(Role.RELAY, "make", "Fatal errors encountered", r"make.{0,5}: Fatal errors encountered"),
    Format(Role.FATAL, "nmake", "fatal error U", r"fatal error (?P<message>U\d{4}: .*)"),
    Format(
        Role.SUSPECT,
        "make",
        "make|process_begin",
        rf"{MAKE} (?P<message>(?:invalid|unrecognized|illegal) option.*|the .-j. option.*"
        r"|\".{1,300}\" line \d+: (?!warning).*)|^make \(e=\d+\): |^process_begin: ",
    ),
)
