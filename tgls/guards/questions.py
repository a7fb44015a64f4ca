"""The fact rule on questions."""

from tgls.guards.reading import Reading


def stays_a_question(source: Reading, candidate: Reading) -> bool:
    """It may lose its mark only if its opening still asks."""
    return "?" not in source.words or is_question(candidate)


def is_question(reading: Reading) -> bool:
    """By its mark, or by its opening where the writer left the mark out."""
    return "?" in reading.words or any(opening.start == 0 for opening in reading.openings)
