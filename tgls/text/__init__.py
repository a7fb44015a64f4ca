"""Words, sentences and what English says about them. No models."""
