# The quick profile: the whole method on a few hundred sentences, in minutes.
# Laid over base, and over small or close.

data:
  validation_sentences: 40

finetune_lm:
  causal:
    sentences: 500
    batch_size: 16
    learning_rate: 1.0e-4
  masked:
    sentences: 200
    batch_size: 16

mine:
  synonym_trials: 50
  min_support: 2

objective:
  difference: 0.15

search_sa:
  sentences: 450
  neighbour_share: 0.7
  shortlist: 3
  shard_size: 128

train_ce:
  relatives: null
  max_fluency_loss: null
  batch_size: 8
  learning_rate: 2.0e-4

search_beam:
  sentences: 96
  shard_size: 128

train_mm:
  learning_rate: 2.0e-5
  negatives: 4
  margin: 1.0
  margin_weight: 0.1

decoding:
  beams: 8

evaluate:
  judge:
    name: cross-encoder/nli-deberta-v3-xsmall
    revision: a150876415327c80daeff35ca6f68f5ed8cf5c24

gate:
  min_meaning_kept: 0.7
  min_changed: 0.3
  min_reworded: 0.2
  max_loss: 15.0
