"""TGLS."""
