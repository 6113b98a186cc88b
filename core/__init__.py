"""Everything that needs no terminal, a folder a stage."""
