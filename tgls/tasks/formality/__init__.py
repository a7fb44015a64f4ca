"""Makes a text formal."""
