# The quick profile in close wording: the whole method on a few hundred sentences, in minutes.
# Laid over base, close and quick.

search_sa:
  steps: 4

train_ce:
  epochs: 2

train_mm:
  margin: 0.2
  margin_weight: 1.0
  cross_entropy_weight: 1.0  # a few hundred sentences leave the generator undertrained
