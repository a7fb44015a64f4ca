# The gpu profile in close wording: the cpu profile's method with larger models, on the whole corpus.
# Laid over base, close and gpu.

edits:
  replace: 0.2
  insert: 0.1
  delete: 0.1
  phrase: 0.6

search_sa:
  keep: 1
  steps: 20

train_ce:
  epochs: 2

train_mm:
  learning_rate: 1.0e-5
