"""The only code that touches DVC, git, MLflow or S3."""
