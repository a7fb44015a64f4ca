# The quick profile: every stage on a hundred sentences. It shows the way, and gains little.
# docs/parameters.md has these keys and the others. null means all of them, or no limit.
version: 3
task: paraphrase  # or formality, or your own as module:object
wording: free  # close keeps each sentence's content words

data:
  corpus: examples/support.txt  # your sentences
  text_column: null  # the column that holds them, if it is a table
  feedback: null  # reviewers' verdicts, which the critic and the generator both learn
  pairs: null  # your own rewrites to learn
  references: null
  gate: null
  snapshot: null
  max_words: 30
  validation_sentences: 40

guards:
  threshold: null  # how sure the critic must be of a rewrite, from 0 to 1; null is the starter's
  protected_terms: []  # must stay as they are
  denied_terms: []  # may not be brought in

teacher: null  # a large model to learn from: {name: MODEL, url: ADDRESS, sentences: 1000, verdicts: 0}

gate:  # what a model must show to become the champion
  model_name: tgls
  approval: automatic  # with manual, a model that passes waits for `tgls promote`
  min_meaning_kept: 0.7
  min_reworded: null  # null is 0.2, or less on text that the starter seldom rewords
  max_loss: 15.0

intake:
  source: null  # where `tgls run` finds new data

seed: 0

precision:  # `tgls init` fills these in to suit this machine
  inference: fp32
  training: fp32

finetune_lm:
  causal:
    sentences: 400

objective:  # the exponents of Eq. 1
  soundness: 1.0
  fluency: 0.1
  rewording: 0.25
  threshold: 0.93  # how sure the critic must be of a rewrite that is learned

search_sa:  # stage 1
  sentences: 100
  steps: 6
  temperature: 0.05

train_ce:
  epochs: 3
  learning_rate: 7.0e-4
  rehearsal: 0.25  # the starter's own examples, for each new one

rounds:  # of stage 2, each with the generator that it starts from; add `r2: r1` for another
  r1: ce

search_beam:
  sentences: 50
  steps: 6
  temperature: 0.05

train_mm:
  learning_rate: 3.0e-4
  margin: 1.0
  margin_weight: 0.01

plugins:  # your own, each as module:object
  scorers: []
  edits: {}
  guards: []
