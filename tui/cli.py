"""The entry point: reads the command line and hands over to a module of `commands`.

A build starts before anything heavy is imported, here and in what this imports.
"""

import os
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from ..core.errors import UserError
from ..core.fixes.recovery import recover
from .arguments import parse
from .text.output import say, write_json


def main() -> NoReturn:
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        exit_code = _run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        exit_code = 128 + signal.SIGINT
    except BrokenPipeError:
        exit_code = 128 + signal.SIGPIPE
    except OSError as error:
        exit_code = 1
        with suppress(OSError):
            say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    # Probes may still be running in threads, and nothing of theirs is worth waiting for.
    os._exit(exit_code)


def _run(words: list[str]) -> int:
    options = Namespace(json=False)
    try:
        parse(words, options)
        _enter(options.directory)
        for message in recover():
            say(message)
        module = import_module(f".commands.{options.module}", __package__)
        return int(module.run(options))
    except UserError as error:
        say(str(error))
        if options.json:
            from .text.json_view import error_json

            write_json(error_json(error))
        return error.exit_code


def _enter(folder: str | None) -> None:
    try:
        if folder is not None:
            os.chdir(folder)
            os.environ["PWD"] = os.getcwd()
        os.getcwd()
    except OSError as error:
        raise UserError(f"cannot work in {folder or 'this folder'}: {error.strerror}") from None
