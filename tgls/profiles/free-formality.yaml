# Formality's cpu profile: a teacher's rewrites, learned in an hour or two on two cores.
# Laid over base and small.
task: formality

data:
  formal: data/formal.txt
  validation_sentences: 100

finetune_lm:
  causal:
    sentences: 500
    learning_rate: 5.0e-5
  masked:
    sentences: 500
    epochs: 1
    batch_size: 16

mine:
  neighbours: 0  # formality has no neighbours
  relatives: 1  # any number above 0 turns formality's own relatives on
  excused: []
  synonym_trials: 200

search_sa:
  sentences: 2000
  neighbour_share: 1.0
  keep: 1
  steps: 2
  temperature: 0.03
  optimism: null
  shard_size: 256

train_ce:
  relatives: 300
  max_fluency_loss: null
  batch_size: 16

decoding:
  beams: 6

free:
  objective:
    doubt: 2.5
    padding: 0.0
  lessons:
    reversed: 0

teacher:
  sentences: 3600
  proposals: 1

evaluate:
  alpha: 1.0  # plain BLEU, with no penalty for staying near the source

formality:
  weight: 0.4
  punctuation: 0.4

train_judges:
  sentences: 250
  epochs: 1
  batch_size: 16
  learning_rate: 5.0e-5

gate:
  min_changed: 0.3
  min_reworded: 0.2
