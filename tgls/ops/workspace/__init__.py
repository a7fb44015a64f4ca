"""A workspace as a git and DVC repository: making it, reading its graph and mending it."""
