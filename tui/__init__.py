"""Everything that talks to a terminal: the command line, plain text and the live view."""
