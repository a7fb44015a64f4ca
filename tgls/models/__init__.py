"""The neural models: running them fast, and training them."""
