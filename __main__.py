"""`python -m buildmedic`."""

from .tui.cli import main

main()
