# The gpu profile: the cpu profile's method on more of the corpus, for a GPU with many cores beside it.
data:
  validation_sentences: 500
finetune_lm:
  causal:
    sentences: null
search_sa:
  sentences: 20000
  steps: 10
rounds:
  r2: r1
search_beam:
  sentences: 5000
  steps: 10
