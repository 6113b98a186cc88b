"""The views that print: plain text, JSON, and lines for editors and CI."""
