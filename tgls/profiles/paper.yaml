# The paper profile: the method of Li et al. (2020) alone, with its models and settings.
# Laid over base and close.
wording: omitted

models:
  causal:
    name: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  masked:
    name: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
  entailment: null

finetune_lm:
  causal:
    sentences: null
    epochs: 9
    learning_rate: 5.0e-5
    vocabulary: null
  masked:
    sentences: null
    epochs: 9

mine:
  sentences: null
  neighbours: 0
  relatives: 0
  excused: []
  synonym_trials: 0
  min_support: 4

objective:
  keywords: 8.0  # the paper's 1 lets search trade the meaning for fluency
  difference: 0.125
  doubt: 0.0
  fluency_length: candidate
  keyword_layer: 9
  sentence_layer: 2  # an early layer, since <s> is alike even in unrelated sentences
  sentence_vector: start
  ignore_frame_words: false
  vocabulary: null

edits:
  replace: 1.0
  insert: 1.0
  delete: 1.0
  phrase: 0.0
  gaps: 5

guards:
  critic: null
  rules: [spans, quotations, numbers, negation, terms]
  min_entailment: 0.0

search_sa:
  sentences: null
  neighbour_share: 0.0
  keep: 1
  steps: 50
  temperature: 0.01
  shortlist: 2
  optimism: 0.0
  glance: 1

train_ce:
  relatives: 0
  max_fluency_loss: null
  epochs: 3
  learning_rate: 5.0e-5
  vocabulary: null

rounds:  # each round, and the generator that it starts from
  r2: r1
  r3: r2
  r4: r3
  r5: r4
  r6: r5

search_beam:
  sentences: null
  negatives: all
  steps: 50
  temperature: 0.01
  shortlist: 2
  optimism: 0.0
  glance: 1

train_mm:
  learning_rate: 5.0e-5
  vocabulary: null
  negatives: null
  margin: 1.0
  energy: summed_logits

decoding:
  beams: 5
  vocabulary: null
