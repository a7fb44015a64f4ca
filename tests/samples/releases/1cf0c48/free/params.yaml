version: 2
task: paraphrase
wording: free
seed: 0
data:
  corpus: data/corpus.txt
  snapshot: null
  formal: null
  rules: null
  text_column: null
  references: null
  pairs: null
  feedback: data/feedback.tsv
  gate: null
  min_words: 3
  max_words: 30
  validation_sentences: 2
precision:
  inference: int8
  training: fp32
models:
  causal:
    name: ../../models/causal
    revision: null
  masked:
    name: ../../models/masked
    revision: null
  entailment: &id001
    name: ../../models/judge
    revision: null
finetune_lm:
  causal:
    sentences: 64
    epochs: 8
    batch_size: 32
    learning_rate: 0.005
    vocabulary: 4096
  masked:
    sentences: 48
    epochs: 1
    batch_size: 32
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
  min_support: 3
objective:
  fluency: 0.8
  keywords: 0.5
  sentence: 0.6
  difference: 0.1
  doubt: 0.25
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
  phrase: 1.0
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
  neighbour_share: 0.8
  keep: 3
  steps: 2
  temperature: 0.1
  sharpness: 8.0
  shortlist: 2
  optimism: 0.05
  glance: null
  shard_size: 16
train_ce:
  relatives: 1200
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
  shard_size: 256
train_mm:
  epochs: 1
  batch_size: 16
  learning_rate: 0.00016
  vocabulary: 4096
  negatives: 4
  margin: 2.0
  energy: log_probability
  margin_weight: 0.3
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
free:
  encoder: tfidf
  judge: *id001
  mine:
    neighbours: 5
    min_similarity: 0.3
    min_entailment: 0
    min_uses: 1
  objective:
    fluency: 0.7
    keywords: 1.0
    sentence: 4.0
    rewording: 20
    likelihood: 1.0
    way_back: 0.5
    doubt: 0.5
    padding: 0.15
    min_meaning: 0
    min_score: null
    pins_rare_words: true
  lessons:
    disguised: 0
    pair_repeats: 8
    reversed: 0
  serving:
    beams:
    - 2
    - 4
    judge: null
    objective: null
teacher:
  name: HuggingFaceTB/SmolLM2-1.7B-Instruct
  revision: 31b70e2e869a7173562077fd711b654946d38674
  url: null
  sentences: 0
  proposals: 10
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
  min_meaning_kept: 0.8
  min_changed: 0.5
  min_reworded: 0.4
  max_violations: 0
  max_loss: 3.0
