"""HTML reports: of a run, made from the workspace's files alone, and of a robustness test."""
