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
  neighbours: 0
  relatives: 1
  excused: []
  synonym_trials: 0
  min_support: 2
objective:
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
edits:
  replace: 0.0
  insert: 0.0
  delete: 0.0
  phrase: 0.8
  top_k: 50
  masked_embedding_share: 1.0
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
  neighbour_share: 0.0
  keep: 1
  steps: 2
  temperature: 0.03
  sharpness: 8.0
  shortlist: 3
  optimism: null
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
  optimism: null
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
  judge: null
formality:
  weight: 0.2
  punctuation: 0.4
  ranking: 1.0
  already_formal: 0.5
train_judges:
  sentences: 60
  epochs: 2
  batch_size: 16
  learning_rate: 5.0e-05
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
