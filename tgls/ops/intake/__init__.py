"""Fetches new data, and holds it back if it looks unlike the last."""
