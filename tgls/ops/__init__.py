"""The only code that touches DVC, git or MLflow."""
