"""The words that tell the starter's generator which kind of rewrite to write."""

PARAPHRASE = "Paraphrase"  # other words, with the clauses in their order
RECAST = "Recast"  # another construction
CLOSE = "Rearrange"  # the same content words
FORMALITY = "Formalize"


def prompted(prompt: str, source: str) -> str:
    return f"{prompt}: {source}"
