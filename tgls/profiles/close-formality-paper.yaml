# Formality's paper profile: the method of Li et al. (2020) alone, with its models and settings.
# Laid over base, close, formality and paper.

data:
  validation_sentences: 500

models:
  entailment:  # only to choose among mined and PPDB rules
    name: cross-encoder/nli-MiniLM2-L6-H768
    revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d

finetune_lm:
  causal:
    epochs: 3
  masked:
    epochs: 3
    batch_size: 32

mine:
  synonym_trials: 10000

objective:
  keywords: 2.0
  sentence: 1.25
  difference: 0.0

edits:
  phrase: 1.0
  gaps: 1

search_sa:
  steps: 100
  glance: null

train_ce:
  batch_size: 32

search_beam:
  steps: 100
  glance: null

formality:
  weight: 0.26
  punctuation: 0.0

train_judges:
  sentences: 50000
  epochs: 3
