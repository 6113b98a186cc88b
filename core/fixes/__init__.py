"""Plans that repair a failed build: proposed, tried, applied under a journal, and undone."""
