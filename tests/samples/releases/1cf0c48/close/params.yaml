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
  validation_sentences: 2
precision:
  inference: fp32
  training: fp32
models:
  causal:
    name: ../../models/causal
    revision: null
  masked:
    name: ../../models/masked
    revision: null
  entailment: null
finetune_lm:
  causal:
    sentences: 64
    epochs: 8
    batch_size: 16
    learning_rate: 0.005
    vocabulary: 4096
  masked:
    sentences: 48
    epochs: 1
    batch_size: 16
    learning_rate: 0.003
mine:
  sentences: 200000
  neighbours: 4
  relatives: 2
  min_margin: null
  excused:
  - roles
  - logic
  synonym_trials: 0
  min_support: 2
objective:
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
edits:
  replace: 0.1
  insert: 0.05
  delete: 0.05
  phrase: 0.8
  top_k: 50
  masked_embedding_share: 1.0
  gaps: 1
guards:
  rules:
  - spans
  - numbers
  - negation
  - names
  - roles
  - question
  - logic
  - terms
  - content
  - form
  min_entailment: 0
  protected_terms:
  - lease
  denied_terms:
  - should
search_sa:
  sentences: null
  neighbour_share: 0.7
  keep: 2
  steps: 2
  temperature: 0.03
  sharpness: 8.0
  shortlist: 3
  optimism: 0.05
  glance: null
  shard_size: 16
train_ce:
  relatives: null
  max_fluency_loss: null
  epochs: 50
  batch_size: 16
  learning_rate: 0.005
  vocabulary: 4096
rounds: {}
search_beam:
  sentences: 8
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
  learning_rate: 2.0e-05
  vocabulary: 4096
  negatives: 4
  margin: 0.2
  energy: mean_log_probability
  margin_weight: 1.0
  cross_entropy_weight: 1.0
decoding:
  beams: 4
  vocabulary: 4096
ranking:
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
  judge: null
formality: null
train_judges: null
plugins:
  scorers: []
  edits: {}
  guards: []
intake:
  source: null
  max_volume_change: 2.0
  max_dropped_rise: 0.15
  max_duplicate_rise: 0.15
gate:
  model_name: tgls
  min_meaning_kept: 0.7
  min_changed: 0.3
  max_violations: 0
  max_loss: 15.0
