"""`buildmedic completion SHELL`."""

from argparse import Namespace

import shtab

from ..arguments import SUBCOMMANDS, TOP_LEVEL, Parser, add_arguments


def run(options: Namespace) -> int:
    parser = Parser("buildmedic")
    add_arguments(parser, TOP_LEVEL)
    subparsers = parser.add_subparsers()
    for name, entry in SUBCOMMANDS.items():
        add_arguments(subparsers.add_parser(name, help=entry.summary), entry.arguments)
    print(shtab.complete(parser, options.shell), flush=True)
    return 0
