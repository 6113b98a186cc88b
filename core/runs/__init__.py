"""Run folders: what the recorder writes and everything else reads."""
