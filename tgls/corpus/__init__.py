"""Reading people's files, cleaning a corpus and splitting it."""
