# Formality's paper profile: the method of Li et al. (2020) alone, with its models and settings.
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
  entailment:  # only to choose among mined and PPDB rules
    name: cross-encoder/nli-MiniLM2-L6-H768
    revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d

finetune_lm:
  causal:
    sentences: null
    epochs: 3
    batch_size: 32
    learning_rate: 5.0e-5
    vocabulary: null
  masked:
    sentences: null
    epochs: 3
    batch_size: 32
    learning_rate: 5.0e-5

mine:
  sentences: null
  neighbours: 0
  relatives: 0
  min_margin: null
  excused: []
  synonym_trials: 10000
  min_support: 4

objective:  # the first four are the exponents of Eq. 1
  fluency: 0.8
  keywords: 2.0
  sentence: 1.25
  difference: 0.0
  doubt: 0.0
  fluency_length: candidate
  keyword_layer: 9
  sentence_layer: 2  # an early layer, since <s> is alike even in unrelated sentences
  sentence_vector: start
  ignore_frame_words: false
  vocabulary: null

edits:  # the first four say how often each edit is drawn
  replace: 1.0
  insert: 1.0
  delete: 1.0
  phrase: 1.0
  top_k: 50
  masked_embedding_share: 1.0
  gaps: 1

guards:
  rules: [spans, numbers, negation, terms]
  min_entailment: 0.0
  protected_terms: []
  denied_terms: []

search_sa:
  sentences: null
  neighbour_share: 0.0
  keep: 1
  steps: 100
  temperature: 0.01
  sharpness: 8.0
  shortlist: 2
  optimism: 0.0
  glance: null
  shard_size: 256

train_ce:
  relatives: 0
  max_fluency_loss: null
  epochs: 3
  batch_size: 32
  learning_rate: 5.0e-5
  vocabulary: null

rounds:  # each round, and the generator that it starts from
  r1: ce
  r2: r1
  r3: r2
  r4: r3
  r5: r4
  r6: r5

search_beam:
  sentences: null
  negatives: all
  steps: 100
  temperature: 0.01
  sharpness: 8.0
  shortlist: 2
  optimism: 0.0
  glance: null
  shard_size: 256

train_mm:
  epochs: 1
  batch_size: 16
  learning_rate: 5.0e-5
  vocabulary: null
  negatives: null
  margin: 1.0
  energy: summed_logits
  margin_weight: 1.0
  cross_entropy_weight: 0.0

decoding:
  beams: 5
  vocabulary: null

ranking:  # how the beams of one input are ordered
  likelihood: 1.0
  agreement: 0.0
  sharpness: 0.5
  difference: 0.0
  fluency: 0.0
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
  weight: 0.26
  punctuation: 0.0
  ranking: 0.0
  already_formal: 0.5

train_judges:
  sentences: 50000
  epochs: 3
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
