"""From sentences to their checked rewrites, with a model folder's generator and critic."""
