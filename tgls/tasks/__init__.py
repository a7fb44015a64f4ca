"""What differs between paraphrasing and formality. `protocol` says what a task must provide."""
