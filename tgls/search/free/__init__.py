"""Free wording: rules keep the facts, models judge the meaning, and the corpus gives the words."""
