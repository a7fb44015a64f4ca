"""Deletion requests."""
