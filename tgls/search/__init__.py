"""The objective, edits, guards and the annealer. Nothing here touches a file."""
