# Formality's cpu profile: real use without a GPU, in under an hour on two cores.
# Laid over base and close.
task: formality
wording: omitted

data:
  formal: data/formal.txt
  validation_sentences: 200

finetune_lm:
  causal:
    sentences: 1000
    learning_rate: 5.0e-5
  masked:
    sentences: 500
    batch_size: 16

mine:
  neighbours: 0  # formality has no neighbours
  relatives: 1  # any number above 0 turns formality's own relatives on
  excused: []
  synonym_trials: 600

objective:
  keywords: 0.0
  sentence: 0.0
  difference: 0.0
  doubt: 0.0

edits:
  replace: 0.0
  insert: 0.0
  delete: 0.0

search_sa:
  sentences: 1500
  neighbour_share: 0.0
  keep: 1
  steps: 4
  optimism: null

train_ce:
  relatives: 2000
  max_fluency_loss: null
  batch_size: 16
  learning_rate: 1.5e-4

search_beam:
  sentences: 200
  optimism: null

decoding:
  beams: 6

evaluate:
  alpha: 1.0  # plain BLEU, with no penalty for staying near the source

formality:
  weight: 0.2
  punctuation: 0.4

train_judges:
  sentences: 250
  epochs: 1
  batch_size: 16
  learning_rate: 5.0e-5

gate:
  min_changed: 0.3
