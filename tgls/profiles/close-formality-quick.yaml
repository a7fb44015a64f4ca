# Formality's quick profile: the whole method on a few hundred sentences, in minutes.
# Laid over base, close, formality and quick.

data:
  validation_sentences: 20

finetune_lm:
  causal:
    sentences: 100
    learning_rate: 5.0e-5
  masked:
    sentences: 80

mine:
  synonym_trials: 20

objective:
  difference: 0.0

search_sa:
  sentences: 200
  neighbour_share: 0.0

train_ce:
  epochs: 2
  learning_rate: 1.5e-4

search_beam:
  sentences: 32

train_mm:
  margin: 0.2
  margin_weight: 1.0
  cross_entropy_weight: 1.0  # a few hundred sentences leave the generator undertrained

decoding:
  beams: 4

train_judges:
  sentences: 60
  epochs: 2
