"""Reading, cleaning and splitting users' files."""
