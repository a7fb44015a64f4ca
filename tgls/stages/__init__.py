"""One module for each DVC stage. Stages meet only through files."""
