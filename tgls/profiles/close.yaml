# The cpu profile in close wording: real use without a GPU, in about an hour on two cores.
# Laid over base.
wording: close

data:
  validation_sentences: 500

edits:
  replace: 0.1
  insert: 0.05
  delete: 0.05
  phrase: 0.8

search_sa:
  sentences: 6000
  neighbour_share: 0.15
  keep: 2
  steps: 2
  temperature: 0.03
  shortlist: 3

train_ce:
  relatives: 18000
  epochs: 1
  batch_size: 32
  learning_rate: 2.0e-4

search_beam:
  sentences: 800

train_mm:
  learning_rate: 1.0e-5
  negatives: 4
  margin: 0.1
  energy: mean_log_probability
  margin_weight: 1.0
  # With many relatives, Eq. 4 on the positive does harm.
  cross_entropy_weight: 0.0

decoding:
  beams: 16

free: omitted
teacher: omitted

gate:
  min_reworded: omitted
