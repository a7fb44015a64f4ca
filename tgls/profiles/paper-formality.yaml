# Formality's paper profile: the method of Li et al. (2020) alone, with its models and settings.
wording: close
data:
  validation_sentences: 500
guards:
  critic: null
  rules: [spans, quotations, numbers, negation, terms]
gate:
  min_reworded: 0.0
models:
  causal:
    name: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  masked:
    name: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
  vocabulary: null
finetune_lm:
  causal:
    sentences: null
    epochs: 3
    batch_size: 32
    learning_rate: 5.0e-5
  masked:
    sentences: null
    epochs: 3
    batch_size: 32
search_sa:
  sentences: null
  steps: 100
  temperature: 0.01
  sharpness: 8.0
  shortlist: 2
  optimism: 0.0
  keep: 1
  shard_size: 256
train_ce:
  epochs: 3
  batch_size: 32
  learning_rate: 5.0e-5
rounds:  # of stage 2, each with the generator that it starts from
  r2: r1  # On Quora, the paper's further four lose the meaning.
search_beam:
  sentences: null
  steps: 20  # The paper's 100 reach rewrites too far from the beams to learn by a margin.
  temperature: 0.01
  sharpness: 8.0
  shortlist: 2
  optimism: 0.0
  keep: 1
  shard_size: 256
train_mm:
  learning_rate: 1.5e-5
  negatives: null
  margin_weight: 0.2  # the mean over five beams
  cross_entropy_weight: 1.0
mine:
  sentences: null
train_judges:
  sentences: 50000
  epochs: 3
paper:
  objective:  # the exponents of Eq. 1
    fluency: 0.8
    keywords: 12.0  # the paper's 2 lets search trade the meaning for fluency
    sentence: 1.25
    difference: 0.0
    formality: 0.26
  edits:
    gaps: 1
  glance: null
  beams: 5
  energy: log_probability  # Eq. 5 has summed_logits, which only teach brevity
