"""The HTML report of a run, made from the workspace's files alone."""
