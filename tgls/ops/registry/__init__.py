"""MLflow: tracking runs, and publishing, promoting and fetching model versions."""
