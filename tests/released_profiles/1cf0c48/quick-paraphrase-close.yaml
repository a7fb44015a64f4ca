# The quick profile in close wording: the whole method on a few hundred sentences, in minutes.
# docs/parameters.md describes each key. null means all of them, or no limit.
version: 2
task: paraphrase
wording: close
seed: 0

data:
  corpus: data/corpus.txt
  snapshot: null
  formal: null
  rules: null
  text_column: null
  references: null
  pairs: null
  feedback: null
  gate: null
  min_words: 3
  max_words: 30
  validation_sentences: 40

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
    sentences: 500
    epochs: 1
    batch_size: 16
    learning_rate: 1.0e-4
    vocabulary: 4096
  masked:
    sentences: 200
    epochs: 1
    batch_size: 16
    learning_rate: 5.0e-5

mine:
  sentences: 200000
  neighbours: 4
  relatives: 2
  min_margin: null
  excused: [roles, logic]
  synonym_trials: 50
  min_support: 2

objective:  # the first four are the exponents of Eq. 1
  fluency: 0.8
  keywords: 0.5
  sentence: 0.6
  difference: 0.15
  doubt: 0.25
  fluency_length: source
  keyword_layer: 3
  sentence_layer: 3
  sentence_vector: mean
  ignore_frame_words: true
  vocabulary: 4096

edits:  # the first four say how often each edit is drawn
  replace: 0.1
  insert: 0.05
  delete: 0.05
  phrase: 0.8
  top_k: 50
  masked_embedding_share: 1.0
  gaps: 1

guards:
  rules: [spans, numbers, negation, names, roles, question, logic, terms, content, form]
  min_entailment: 0.1
  protected_terms: []
  denied_terms: []

search_sa:
  sentences: 450
  neighbour_share: 0.7
  keep: 2
  steps: 4
  temperature: 0.03
  sharpness: 8.0
  shortlist: 3
  optimism: 0.05
  glance: null
  shard_size: 128

train_ce:
  relatives: null
  max_fluency_loss: null
  epochs: 2
  batch_size: 8
  learning_rate: 2.0e-4
  vocabulary: 4096

rounds:  # each round, and the generator that it starts from; add `r2: r1` for another
  r1: ce

search_beam:
  sentences: 96
  negatives: refused
  steps: 2
  temperature: 0.03
  sharpness: 8.0
  shortlist: 3
  optimism: 0.05
  glance: null
  shard_size: 128

train_mm:
  epochs: 1
  batch_size: 16
  learning_rate: 2.0e-5
  vocabulary: 4096
  negatives: 4
  margin: 0.2
  energy: mean_log_probability
  margin_weight: 1.0
  cross_entropy_weight: 1.0  # a few hundred sentences leave the generator undertrained

decoding:
  beams: 8
  vocabulary: 4096

ranking:  # how the beams of one input are ordered
  likelihood: 0.0
  agreement: 0.9
  sharpness: 0.5
  difference: 0.2
  fluency: 1.0
  opening: 0.0
  doubt: 0.15
  max_fluency_loss: 1.0
  max_doubtful_loss: 0.07

evaluate:
  alpha: 0.9
  resamples: 1000
  judge:
    name: cross-encoder/nli-deberta-v3-xsmall
    revision: a150876415327c80daeff35ca6f68f5ed8cf5c24

formality: null
train_judges: null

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
  min_meaning_kept: 0.7
  min_changed: 0.3
  max_violations: 0
  max_loss: 15.0
