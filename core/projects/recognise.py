"""Chooses the profile of a project."""

from .profile import Profile


def recognise(root: str, name: str | None = None) -> Profile:
    return Profile("unknown")
