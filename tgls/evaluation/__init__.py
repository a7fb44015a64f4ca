"""Scores for rewrites, each beside copying the input."""
