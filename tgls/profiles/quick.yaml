# The quick profile: every stage on a hundred sentences. It shows the way, and gains little.
data:
  validation_sentences: 40
gate:
  min_meaning_kept: 0.7
  max_loss: 15.0
finetune_lm:
  causal:
    sentences: 400
search_sa:
  sentences: 100
search_beam:
  sentences: 50
