"""Runs DVC's stages as child processes, saves their results and reports on them."""
