"""Extra labelled rows from a rewriter, and a measure of whether they help."""
