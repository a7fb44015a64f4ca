"""Jobs that use a trained model on a whole file: rewriting, review and robustness tests."""
