"""The live view: a Textual app that draws a session's snapshots."""
