# Formality's gpu profile: the cpu profile's method with larger models, on the whole corpus.
# Laid over base, close, formality and gpu.

finetune_lm:
  causal:
    epochs: 1
    learning_rate: 5.0e-5
  masked:
    sentences: 20000

mine:
  neighbours: 0
  relatives: 1

edits:
  phrase: 0.6

search_sa:
  neighbour_share: 0.0
  steps: 20

train_ce:
  epochs: 2
  learning_rate: 1.5e-4

train_mm:
  learning_rate: 1.0e-5

decoding:
  beams: 8

train_judges:
  sentences: 10000
