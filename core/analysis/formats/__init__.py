"""How each family of tools words its errors, its complaints about others, and its successes."""
