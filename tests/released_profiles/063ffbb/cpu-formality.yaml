# Formality's cpu profile: real use without a GPU, in under an hour on two cores.
# docs/parameters.md describes each key. null means all of them, or no limit.
version: 1
task: formality
seed: 0

data:
  corpus: data/corpus.txt
  snapshot: null
  formal: data/formal.txt
  rules: null
  text_column: null
  references: null
  pairs: null
  gate: null
  min_words: 3
  max_words: 30
  validation_sentences: 200

precision:  # `tgls init` times this machine and fills these in
  inference: fp32
  training: fp32

models:
  causal:
    name: distilbert/distilgpt2
    revision: 2290a62682d06624634c1f46a6ad5be0f47f38aa
  masked:
    name: distilbert/distilroberta-base
    revision: fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b
  entailment:
    name: cross-encoder/nli-MiniLM2-L6-H768
    revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d

finetune_lm:
  causal:
    sentences: 1000
    epochs: 1
    batch_size: 32
    learning_rate: 5.0e-5
    vocabulary: 4096
  masked:
    sentences: 500
    epochs: 1
    batch_size: 16
    learning_rate: 5.0e-5

mine:
  sentences: 200000
  neighbours: 0
  relatives: 1
  excused: []
  synonym_trials: 600
  min_support: 3

objective:  # the first four are the exponents of Eq. 1
  fluency: 0.8
  keywords: 0.0
  sentence: 0.0
  difference: 0.0
  doubt: 0.0
  fluency_length: source
  keyword_layer: 3
  sentence_layer: 3
  sentence_vector: mean
  ignore_frame_words: true
  vocabulary: 4096

edits:  # the first four say how often each edit is drawn
  replace: 0.0
  insert: 0.0
  delete: 0.0
  phrase: 0.8
  top_k: 50
  masked_embedding_share: 1.0

guards:
  rules: [spans, numbers, negation, names, roles, question, logic, terms, content, form]
  min_entailment: 0.1
  protected_terms: []
  denied_terms: []

search_sa:
  sentences: 1500
  neighbour_share: 0.0
  keep: 1
  steps: 4
  temperature: 0.03
  sharpness: 8.0
  shortlist: 3
  optimism: null
  shard_size: 256

train_ce:
  relatives: 2000
  max_fluency_loss: null
  epochs: 1
  batch_size: 16
  learning_rate: 1.5e-4
  vocabulary: 4096

rounds:  # each round, and the generator that it starts from; add `r2: r1` for another
  r1: ce

search_beam:
  sentences: 200
  negatives: refused
  steps: 2
  temperature: 0.03
  sharpness: 8.0
  shortlist: 3
  optimism: null
  shard_size: 256

train_mm:
  epochs: 1
  batch_size: 16
  learning_rate: 1.0e-5
  vocabulary: 4096
  negatives: 4
  margin: 0.1
  energy: mean_log_probability
  margin_weight: 1.0
  cross_entropy_weight: 0.0

decoding:
  beams: 6
  vocabulary: 4096

ranking:  # how the beams of one input are ordered
  likelihood: 1.0
  agreement: 0.0
  difference: 0.0
  fluency: 2.0
  doubt: 0.0
  max_fluency_loss: null
  max_doubtful_loss: null

evaluate:
  alpha: 1.0
  resamples: 1000
  judge:
    name: cross-encoder/nli-deberta-v3-small
    revision: fa2804872c3b4bd748f38c0185cc85775361e735

formality:
  weight: 0.2
  punctuation: 0.4
  ranking: 1.0
  already_formal: 0.5

train_judges:
  sentences: 250
  epochs: 1
  batch_size: 16
  learning_rate: 5.0e-5

plugins:  # your own, each as module:object
  scorers: []
  edits: {}
  guards: []

intake:  # where `tgls run` finds new data, and the jumps that hold it
  source: null
  max_volume_change: 2.0
  max_dropped_rise: 0.15
  max_duplicate_rise: 0.15

gate:  # what a model must show to become the champion
  model_name: tgls
  min_meaning_kept: 0.8
  min_changed: 0.3
  max_violations: 0
  max_loss: 3.0
