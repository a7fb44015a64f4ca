"""The tasks. Each is one small object, its recipe, which `choosing` finds by its name."""
