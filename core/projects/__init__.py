"""Finds the project, recognises its profile and turns that into steps."""
