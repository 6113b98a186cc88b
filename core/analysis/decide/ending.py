"""What the last lines of a log say about a build whose exit code is not known."""

from itertools import pairwise, takewhile

from ..formats.format import ANNOUNCEMENTS, COMPLAINTS, ERRORS, GENERIC, Format, Role, lazy
from ..scan.diagnostic import lead_in
from ..scan.distance import (
    LINES_READ,
    MILESTONE,
    PROSE,
    REMEMBERED_LINES,
    WORK,
    builds,
    is_detail,
    is_work,
    weight,
)
from ..scan.lines import Line
from ..scan.matches import Match
from ..scan.window import LogWindow
from .jobs import FailedJob
from .non_fatal import announces
from .possible_errors import NEAR, before_ci_cleanup, find_hint, find_possible_error, lines_before

# A script that gives up may still run a command or two to tidy up, and print a paragraph.
_WORK_AFTER_COMPLAINT = 2
_LINES_AFTER_COMPLAINT = 12
# A configure script's summary of options, or a short second attempt, fits in this many lines.
_CLOSING_LINES = 100
# A build's last success is followed by no more than a screen of closing remarks.
_SCREEN = 30
# Where much text follows a trimmed error, no more than a prompt and a command precede it.
_OPENING_LINES = 3
# A hint ends the log if it is one of the last three lines of prose.
_HINT_REACH = 2 * PROSE
# `echo $?` and its answer may be followed by a blank line and a prompt.
_PROMPT_LINES = 4
_GIVES_UP = lazy(
    r"^(?!-- |\S+: |.* 0$|.*\.{4}|.*: +(?i:yes|no|on|off|none)\W*$)"
    r".*\b(?:[Ff]ailed|Failure!|[Cc]ould(?: not|n't)|[Cc]annot|[Uu]nable to|not found|[Aa]borting"
    r"|Exiting|ERROR|Error|must be installed|is required|(?:[Pp]lease|need to|must) install"
    r"|[Pp]lease (?:up|down)grade (?!pip)\w+"
    r"|^No .{1,60} found\W*$)(?!\w)"
)
_TERMINATED = lazy(r"Terminated|Hangup|Beendet|Complété|Завершено|已终止")
_DOES_WITHOUT = lazy(
    r"(?i)\b(?:fall(?:ing|s)? ?back|retrying|trying (?:the )?(?:next|another)"
    r"|(?:build|compil|continu|proceed)\w* (?:\w+ )?(?:without|anyway)|skipping|disabling"
    r"|will (?:not be (?:built|available|supported)|be (?:disabled|skipped))"
    r"|(?:can|may) (?:safely )?(?:be )?(?:safely )?ignored?|is (?:harmless|optional))\b"
)
# Too weak to clear a compiler's error, since a careless script says these whatever happened.
_SOUNDS_SUCCESSFUL = lazy(
    r"(?i)^(?!\S*[$#%] |.*\b(?:not|if|once|after|when|until|sure|please|unable|fail\w*)\b|.*n't)"
    r"(?:.*\b(?:done|ok|pass(?:ed)?|success\w*|succeeded|completed?|finished|generated|saved"
    r"|up.to.date|checked out|built in|no errors)\b|Installed /|wrote\b|\+ exit 0$)"
)
# Scripts run these to tidy up or to look around, and seldom mind how that goes.
_MINOR_COMMAND = lazy(
    r"(?:\S*/)?(?:cat|ls|strip|objcopy|chown|chgrp|chmod|touch|stat|du|grep|tail|modprobe): "
    r"|ERROR: The process "
)
_NO_COMPLAINT = lazy(r"\b(?:If|When|In case|MESSAGE|PASSED|Error (?:messages|log))\b")
_BUILDER_MESSAGE = lazy(r"g?make(?:\[\d+\])?: Leaving|CMake (?:Deprecation )?Warning")
_WARNING_HEADING = lazy(r"CMake (?:Deprecation )?Warning|(?:configure: )?WARNING:")
_WARNING = lazy(
    r"(?i)(?!cmake |configure: )(?:(?:\S{1,600}: )?\w{0,30}warn(?:ing)?\b|npm warn|DEPRECATION:"
    r"|\d+ warnings? generated|You should consider upgrading|warnings\.warn\()"
)
_WORKS_AROUND = lazy(
    r"(?i)fall(?:ing|s)? ?back|retrying|\btrying|without|anyway|optional|instead of"
    r"|(?:extension|support|module|feature|speedup)s?\b.*(?:not be|disabled|skipped)"
    r"|(?:disabling|skipping) .*(?:extension|support|feature|build)"
)
_IN_SOURCE = lazy(r"[:(]\d+\)?: error")
_NOT_THERE = lazy(r"No such file|not found|cannot find|[Cc]annot open|undefined reference")
_CAUGHT = lazy(r"(?i)exception ignored|warning|--- Logging error|Error processing line|in thread")
_TRIMMED = Format(Role.ERROR, "compiler", "", "")
_BARE_MESSAGE = lazy(
    r"(?:^|(?<=\| )|(?<=\|  ))# *error\b(?= +\S)|was not declared in this scope|is not a member of"
    r"|does not name a type|has not been declared|has no member|no (?:member|type|template) named"
    r"|undeclared (?:identifier|\(first use)|no matching (?:member )?function for call"
    r"|unknown type name|identifier \S+ is undefined|no instance of .{1,300} matches"
    r"|static.assert(?:ion)? failed|expected .{1,40} before |invalid use of incomplete type"
    r"|[Uu]nsupported (?:gpu architecture|GNU version)|unrecognized command.line option"
    r"|cannot find -l\S|unresolved external symbol|No rule to make target .{1,600}needed by"
    r"|\.h\w{0,2}. file not found|^Could NOT find \S+ \(missing|^Could not find a package config"
)
_ASKS_STATUS = lazy(r"\becho \"?(?:\$\?|(?i:%errorlevel%))\"?$")
_ZERO = ("0", " 0")
_BUILD_IS_DONE = lazy(r"(?i)\W*(?:all |build |install\w* )?(?:done|completed?|finished)\W*$")
_IN_A_LARGER_BUILD = lazy(r"CMakeFiles/|needed by")
_STILL_FAILING = lazy(r"make\S*: \*\*\* ")
_CONFIGURE_MESSAGE = lazy(r"\S*configure: (?:line )?\d+: ")
_TIDYING = lazy(r"(?:\S*[/_-])?(?:\w*clean\w*|uninstall|mrproper)(?:-\w+)?")
_COMPILES = lazy(r" -c |\] (?:Building \w+ object|Compiling) |^(?:CC|CXX) +\S+\.l?o$")
_NAME_OF_A_CHECK = lazy(r"(?i)test|check|probe|feature|conf|detect|try|fail|\bha(?:s|ve)[-_]")
_LAST_STEP = lazy(r"\[100%\] Built target|\[(\d+)/\1\] |-- (?:Installing|Up-to-date): ")


def unannounced_failure(window: LogWindow) -> FailedJob | None:
    """With no exit code and no announcement, a complaint counts if next to nothing follows it."""
    end = _before_warnings(before_ci_cleanup(window.line_count + 1, window), window)
    lines = lines_before(end, NEAR, window)
    possible = find_possible_error(lines, window)
    if possible and _was_the_end(possible, lines, window):
        return FailedJob(possible)
    last_lines = lines_before(end, _HINT_REACH, window)
    hint = find_hint(last_lines, window)
    if hint is None or _is_in_warning(hint, window):
        return None
    if hint.job and _TERMINATED.match(hint.message):
        return FailedJob(hint, hint)
    if _follows_success(hint, window):
        return None
    said = [line for line in last_lines if line.number >= hint.number]
    gives_up = any(_gives_up(line, window) for line in said)
    return FailedJob(hint, sure=False) if gives_up and not _goes_on(said, window) else None


def _before_warnings(end: int, window: LogWindow) -> int:
    """Where the last lines begin, if they are warnings that say nothing about how it went."""
    for line in window.before(end, LINES_READ):
        if _is_unrelated_warning(line):
            end = line.number
        elif _complains(line, window) or not (is_detail(line, window) or line.indent):
            break
    return end


def _complains(line: Line, window: LogWindow) -> bool:
    match = window.classify(line)
    return match is not None and match.role is Role.POSSIBLE_ERROR


def _is_unrelated_warning(line: Line) -> bool:
    """Whether the line is a warning that does not speak of getting round a failure."""
    return bool(_WARNING.match(line.text)) and not _WORKS_AROUND.search(line.text)


def buried_complaint(window: LogWindow) -> FailedJob | None:
    """A traceback or a command's complaint that is followed by nothing but text, however much."""
    for line in window.before(window.line_count + 1, REMEMBERED_LINES):
        match = window.classify(line)
        if match and match.role is Role.POSSIBLE_ERROR and _is_fatal(match, window):
            found = find_possible_error([line], window)
            return FailedJob(found) if found else None
        is_download = line.text.startswith("Cloning into")  # it may run beside the failed one
        if (weight(line, window) >= WORK and not is_download) or _goes_on([line], window):
            break
    return None


def _is_fatal(complaint: Match, window: LogWindow) -> bool:
    """Whether a known tool gave up with this line, and a script is likely to have minded."""
    if "WARN" in complaint.line.prefix or _MINOR_COMMAND.match(complaint.line.text):
        return False
    if complaint.format.tool != "python":
        is_known = complaint.format.tool in ("shell", "download", "git", "loader", "cuda")
        return is_known and not _follows_success(complaint, window)
    above = lead_in(complaint, window)
    heading = window.line(above[0].number - 1) if above else None
    return bool(above) and not (heading and _CAUGHT.search(heading.text))


def trimmed_error(window: LogWindow) -> FailedJob | None:
    """A known message whose place and severity were cut off, after the last sign of building."""
    last = window.before(window.line_count + 1, REMEMBERED_LINES)
    lines = list(takewhile(lambda line: not builds(line), last))[::-1]
    is_long = len(lines) > _SCREEN
    for index, line in enumerate(lines[:_OPENING_LINES] if is_long else lines):
        if _WARNING.match(line.text) or "WARN" in line.prefix:
            break
        if (match := window.classify(line)) and match.role in ERRORS | ANNOUNCEMENTS:
            break  # it is whole, and was set aside for a reason
        if not is_work(line) and (found := _BARE_MESSAGE.search(line.text)):
            if _goes_on(lines[index + 1 :], window):
                break
            message = line.text[found.start() :] if found[0].startswith("#") else line.text
            return FailedJob(Match(line, _TRIMMED, Role.ERROR, {"message": message}, line.number))
    return None


def _gives_up(line: Line, window: LogWindow) -> bool:
    match = window.classify(line)
    is_plain_sentence = match and match.role is Role.HINT and match.format.is_generic
    return bool(
        is_plain_sentence and _GIVES_UP.search(line.text) and not _NO_COMPLAINT.search(line.text)
    )


def _follows_success(hint: Match, window: LogWindow) -> bool:
    """Whether the hint is among the closing remarks of a step that has succeeded."""
    weights = (weight(line, window) for line in window.before(hint.number, _CLOSING_LINES))
    return next((each for each in weights if each >= WORK), None) == MILESTONE


def _is_in_warning(hint: Match, window: LogWindow) -> bool:
    above = (line for line in window.before(hint.number, _SCREEN) if line.text)
    heading = next((line for line in above if line.indent < hint.line.indent), None)
    return "WARN" in hint.line.prefix or bool(heading and _WARNING_HEADING.match(heading.text))


def _was_the_end(complaint: Match, last_lines: list[Line], window: LogWindow) -> bool:
    after = [line for line in last_lines if line.number > complaint.number]
    if complaint.format.tool in ("download", "git"):
        # Downloads start side by side, so the start of others does not show that this one worked.
        after = [line for line in after if not line.text.startswith("Cloning into")]
    if complaint.format.tool == "check" or _MINOR_COMMAND.match(complaint.line.text):
        return False
    if "WARN" in complaint.line.prefix or _goes_on(after, window):
        return False
    if _CONFIGURE_MESSAGE.match(complaint.line.text) and _follows_success(complaint, window):
        return False
    work = sum(map(is_work, after))
    if complaint.format.role is Role.ERROR:
        # It was set aside as a configure check's.
        is_last = not work and len(after) <= _LINES_AFTER_COMPLAINT
        return is_last and not does_without(complaint, window)
    explains_at_length = complaint.format.tool in ("python", "git", GENERIC)
    short = explains_at_length or len(after) <= _LINES_AFTER_COMPLAINT
    return short and work <= _WORK_AFTER_COMPLAINT


def _goes_on(after: list[Line], window: LogWindow) -> bool:
    """Whether the build says things that it would not, had the complaint before them mattered."""
    for line in after:
        if builds(line) or _BUILDER_MESSAGE.match(line.text):
            return True
        complains = _complains(line, window)
        reassures = _SOUNDS_SUCCESSFUL.search(line.text) or _DOES_WITHOUT.search(line.text)
        if reassures and not (complains or is_detail(line, window) or _is_unrelated_warning(line)):
            return True
    return False


def does_without(last_error: Match, window: LogWindow) -> bool:
    """Whether a script says that it can do without what just failed to compile."""
    after = window.after(last_error.last_number, _LINES_AFTER_COMPLAINT)
    said = (x for x in after if x.text.startswith("WARNING") or not is_detail(x, window))
    # A check for a header or a library may be followed by a mere warning; broken code may not.
    above = window.before(last_error.number + 1, _LINES_AFTER_COMPLAINT)
    said_above = [line.text for line in above]
    is_broken = any(map(_IN_SOURCE.search, said_above)) and not any(
        map(_NOT_THERE.search, said_above)
    )
    is_check = not is_broken and "WARN" not in last_error.line.prefix
    return any(
        ("WARNING" in line.prefix and is_check)
        or (_DOES_WITHOUT.search(line.text) and not _is_unrelated_warning(line))
        for line in said
    )


def shows_exit_code_zero(window: LogWindow) -> bool:
    """Whether the log ends with the user asking the shell how the command went, and being told."""
    last = window.before(window.line_count + 1, _PROMPT_LINES)
    # An indented number alone looks like a prefix.
    return any(
        _ASKS_STATUS.search(above.text) and (answer.text or answer.prefix.rstrip()[-2:]) in _ZERO
        for answer, above in pairwise(last)
    )


def recovered(matches: list[Match], window: LogWindow) -> bool:
    """Whether a script built to the end after a command had failed.

    Code that does not compile stays an error, unless the script says that it tries another way.
    """
    last = matches[-1]
    if not ends_top_command(last) or any(match.format.ends_step for match in matches):
        return False
    after = list(window.after(last.number, _CLOSING_LINES))
    if any(_STILL_FAILING.search(line.text) for line in after) and last.integer("level"):
        return False
    is_broken = any(match.role is Role.ERROR or match.format.is_summary for match in matches)
    if is_broken and not does_without(last, window):
        return False
    return any(map(builds, after)) and _ends_as_done(window)


def _ends_as_done(window: LogWindow) -> bool:
    end = next((line for line in lines_before(window.line_count + 1, 0, window) if line.text), None)
    return ends_well(window) or bool(end and _BUILD_IS_DONE.match(end.text))


def still_stands(failure: list[Match], window: LogWindow) -> bool:
    """Whether a failure counts though the log goes on for long: nothing after it proves success.

    A failure that no build tool announced may be a script's check, so a later link excuses it.
    """
    last = failure[-1]
    if any(is_tidying(match.job) for match in failure):
        return False
    after = remembered_after(last.last_number, window)
    built = any(map(builds, after))
    succeeded = any(_LAST_STEP.match(x.text) or weight(x, window) == MILESTONE for x in after)
    if not any(announces(m) and m.format.tool not in (GENERIC, "python") for m in failure):
        # Copying or compiling other files does not make up for code that failed to compile or link.
        is_broken = any(match.role in ERRORS for match in failure)
        is_sure = is_broken and not any(may_be_a_check(match.file) for match in failure)
        telling = [line for line in after if not (is_sure and _COMPILES.search(line.text))]
        is_excused = does_without(last, window) or _goes_on(telling, window)
        return not (succeeded or is_excused or (not is_broken and any(map(is_work, after))))
    if any(match.role is Role.ERROR or match.format.is_summary for match in failure):
        return not (built and _ends_as_done(window))
    return not (built and (succeeded or _ends_as_done(window)))


def may_be_a_check(source: str | None) -> bool:
    """Whether the name is one that scripts give to a source that is allowed to fail."""
    return bool(source and _NAME_OF_A_CHECK.search(source.rpartition("/")[2]))


def is_tidying(job: str | None) -> bool:
    return bool(job and _TIDYING.fullmatch(job))


def remembered_after(number: int, window: LogWindow) -> list[Line]:
    """The lines that follow a line, without the middle of a long stretch."""
    near = list(window.after(number, REMEMBERED_LINES))
    left = window.line_count - number - len(near)
    return near + list(window.before(window.line_count + 1, min(left, REMEMBERED_LINES)))[::-1]


def ends_top_command(match: Match) -> bool:
    """Whether no other tool is bound to pass this failure on, as CMake's outer make is."""
    if match.format.tool == "cmake":
        return match.format.ends_command or not match.file
    is_passed_on = match.integer("level") and _IN_A_LARGER_BUILD.search(match.line.text)
    return match.format.tool in ("make", "ninja") and match.format.ends_command and not is_passed_on


def ends_well(window: LogWindow) -> bool:
    """Whether the last thing of any weight in the log is a success."""
    for line in window.before(window.line_count + 1, _SCREEN):
        match = window.classify(line)
        if match and match.format.tool == "step":
            return False
        if _LAST_STEP.match(line.text) or weight(line, window) == MILESTONE:
            return True
        if is_work(line) or (match and match.role in COMPLAINTS - {Role.HINT}):
            return False
    return False
