# The gpu profile: the cpu profile's method with larger models, on the whole corpus.
# Laid over base.

data:
  validation_sentences: 500

models:
  causal:
    name: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  masked:
    name: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b

finetune_lm:
  causal:
    sentences: null
    epochs: 2
    batch_size: 64
    learning_rate: 1.0e-4
    vocabulary: null
  masked:
    sentences: null
    batch_size: 64

mine:
  sentences: null
  neighbours: 8
  relatives: 4
  synonym_trials: 10000
  min_support: 4

objective:
  keyword_layer: 6  # the middle of RoBERTa-base's 12 layers
  sentence_layer: 6
  vocabulary: null

search_sa:
  sentences: null
  neighbour_share: 0.7
  shortlist: 8
  shard_size: 4096

train_ce:
  relatives: null
  batch_size: 64
  learning_rate: 1.0e-4
  vocabulary: null

rounds:  # each round, and the generator that it starts from
  r2: r1
  r3: r2
  r4: r3

search_beam:
  sentences: 20000
  steps: 10
  shortlist: 8
  shard_size: 4096

train_mm:
  learning_rate: 3.0e-5
  vocabulary: null

decoding:
  beams: 24
  vocabulary: null
