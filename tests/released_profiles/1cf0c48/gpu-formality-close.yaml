# Formality's gpu profile: the cpu profile's method with larger models, on the whole corpus.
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
  feedback: null
  gate: null
  min_words: 3
  max_words: 30
  validation_sentences: 500

precision:  # `tgls init` times this machine and fills these in
  inference: fp32
  training: fp32

models:
  causal:
    name: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  masked:
    name: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
  entailment:
    name: cross-encoder/nli-MiniLM2-L6-H768
    revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d

finetune_lm:
  causal:
    sentences: null
    epochs: 1
    batch_size: 64
    learning_rate: 5.0e-5
    vocabulary: null
  masked:
    sentences: 20000
    epochs: 1
    batch_size: 64
    learning_rate: 5.0e-5

mine:
  sentences: null
  neighbours: 0
  relatives: 1
  min_margin: null
  excused: []
  synonym_trials: 10000
  min_support: 4

objective:  # the first four are the exponents of Eq. 1
  fluency: 0.8
  keywords: 0.0
  sentence: 0.0
  difference: 0.0
  doubt: 0.0
  fluency_length: source
  keyword_layer: 6  # the middle of RoBERTa-base's 12 layers
  sentence_layer: 6
  sentence_vector: mean
  ignore_frame_words: true
  vocabulary: null

edits:  # the first four say how often each edit is drawn
  replace: 0.0
  insert: 0.0
  delete: 0.0
  phrase: 0.6
  top_k: 50
  masked_embedding_share: 1.0
  gaps: 1

guards:
  rules: [spans, numbers, negation, names, roles, question, logic, terms, content, form]
  min_entailment: 0.1
  protected_terms: []
  denied_terms: []

search_sa:
  sentences: null
  neighbour_share: 0.0
  keep: 1
  steps: 20
  temperature: 0.03
  sharpness: 8.0
  shortlist: 8
  optimism: null
  glance: null
  shard_size: 4096

train_ce:
  relatives: null
  max_fluency_loss: null
  epochs: 2
  batch_size: 64
  learning_rate: 1.5e-4
  vocabulary: null

rounds:  # each round, and the generator that it starts from
  r1: ce
  r2: r1
  r3: r2
  r4: r3

search_beam:
  sentences: 20000
  negatives: refused
  steps: 10
  temperature: 0.03
  sharpness: 8.0
  shortlist: 8
  optimism: null
  glance: null
  shard_size: 4096

train_mm:
  epochs: 1
  batch_size: 16
  learning_rate: 1.0e-5
  vocabulary: null
  negatives: 4
  margin: 0.1
  energy: mean_log_probability
  margin_weight: 1.0
  cross_entropy_weight: 0.0

decoding:
  beams: 8
  vocabulary: null

ranking:  # how the beams of one input are ordered
  likelihood: 1.0
  agreement: 0.0
  sharpness: 0.5
  difference: 0.0
  fluency: 2.0
  opening: 0.0
  doubt: 0.0
  max_fluency_loss: null
  max_doubtful_loss: null

evaluate:
  alpha: 1.0  # plain BLEU, with no penalty for staying near the source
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
  sentences: 10000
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
