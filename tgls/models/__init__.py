"""The only code that imports transformers."""
