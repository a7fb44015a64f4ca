# Formality's gpu profile: the cpu profile's method with a larger generator and more sentences.
# docs/parameters.md describes each key. null means all of them, or no limit.
version: 2
task: formality
wording: free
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
  validation_sentences: 100

precision:  # `tgls init` times this machine and fills these in
  inference: fp32
  training: fp32

models:
  causal:
    name: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
  masked:
    name: distilbert/distilroberta-base
    revision: fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b
  entailment:
    name: cross-encoder/nli-MiniLM2-L6-H768
    revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d

finetune_lm:
  causal:
    sentences: 20000
    epochs: 1
    batch_size: 16
    learning_rate: 5.0e-5
    vocabulary: null
  masked:
    sentences: 20000
    epochs: 1
    batch_size: 16
    learning_rate: 5.0e-5

mine:
  sentences: 200000
  neighbours: 0  # formality has no neighbours
  relatives: 1  # any number above 0 turns formality's own relatives on
  min_margin: null
  excused: []
  synonym_trials: 10000
  min_support: 2

objective:  # the first four are the exponents of Eq. 1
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
  vocabulary: null

edits:  # the first four say how often each edit is drawn
  replace: 0.0
  insert: 0.0
  delete: 0.0
  phrase: 1.0
  top_k: 50
  masked_embedding_share: 1.0
  gaps: 1

guards:
  rules: [spans, numbers, negation, names, roles, question, logic, terms, content, form]
  min_entailment: 0.1
  protected_terms: []
  denied_terms: []

search_sa:
  sentences: 15000
  neighbour_share: 1.0
  keep: 1
  steps: 2
  temperature: 0.03
  sharpness: 8.0
  shortlist: 2
  optimism: null
  glance: null
  shard_size: 4096

train_ce:
  relatives: 2000
  max_fluency_loss: null
  epochs: 2
  batch_size: 16
  learning_rate: 1.0e-4
  vocabulary: null

rounds: {}  # `{r1: ce}` adds a round of stage 2

search_beam:
  sentences: 2400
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
  learning_rate: 1.6e-4
  vocabulary: 4096
  negatives: 4
  margin: 2.0
  energy: log_probability
  margin_weight: 0.3
  cross_entropy_weight: 1.0

decoding:
  beams: 6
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

free:  # what `wording: free` adds
  encoder:
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  judge:
    name: cross-encoder/nli-deberta-v3-base
    revision: 6c749ce3425cd33b46d187e45b92bbf96ee12ec7
  mine:
    neighbours: 5
    min_similarity: 0.72
    min_entailment: 0.5
    min_uses: 0
  objective:
    fluency: 0.7
    keywords: 1.0
    sentence: 4.0
    rewording: 1.6
    likelihood: 1.0
    way_back: 0.5
    doubt: 2.5
    padding: 0.0
    min_meaning: 0.9
    min_score: null
    pins_rare_words: true
  lessons:
    disguised: 0.08
    pair_repeats: 8
    reversed: 0
  serving: null

teacher:  # proposes rewrites where the corpus holds too few; 0 sentences turns it off
  name: HuggingFaceTB/SmolLM2-1.7B-Instruct
  revision: 31b70e2e869a7173562077fd711b654946d38674
  url: null
  sentences: 20000
  proposals: 2

evaluate:
  alpha: 1.0  # plain BLEU, with no penalty for staying near the source
  resamples: 1000
  judge:
    name: cross-encoder/nli-deberta-v3-small
    revision: fa2804872c3b4bd748f38c0185cc85775361e735

formality:
  weight: 0.4
  punctuation: 0.4
  ranking: 5.0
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
