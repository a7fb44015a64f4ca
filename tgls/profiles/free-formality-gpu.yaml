# Formality's gpu profile: the cpu profile's method with a larger generator and more sentences.
# Laid over base, small, free-gpu and free-formality.

finetune_lm:
  causal:
    sentences: 20000
    vocabulary: null
  masked:
    sentences: 20000

mine:
  synonym_trials: 10000

objective:
  vocabulary: null

search_sa:
  sentences: 15000
  shard_size: 4096

train_ce:
  relatives: 2000
  learning_rate: 1.0e-4
  vocabulary: null

decoding:
  vocabulary: null

teacher:
  sentences: 20000
  proposals: 2

train_judges:
  sentences: 10000
