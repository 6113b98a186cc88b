"""The detached process that owns a build's pty, and the ways to start it and talk to it."""
