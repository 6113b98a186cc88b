"""make's `%` patterns."""


def stem_of(pattern: str, word: str) -> str | None:
    """What `%` stands for; None if the word does not match."""
    prefix, percent, suffix = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    if len(word) >= len(pattern) - 1 and word.startswith(prefix) and word.endswith(suffix):
        return word[len(prefix) : len(word) - len(suffix)]
    return None


def substitute(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, stem_of(pattern, word)) for word in text.split())
    return " ".join(w if stem is None else replacement.replace("%", stem, 1) for w, stem in stems)


def select(patterns: str, text: str, matching: bool) -> str:
    exact = set(patterns.split())
    wild = [pattern for pattern in exact if "%" in pattern]
    return " ".join(
        word
        for word in text.split()
        if matching == (word in exact or any(stem_of(p, word) is not None for p in wild))
    )
