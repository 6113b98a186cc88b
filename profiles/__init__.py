"""TOML data: project profiles, diagnosis rules and toolchain tables."""
