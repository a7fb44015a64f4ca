# The quick profile: a small teacher's rewrites of a few hundred sentences, learned in minutes.
# Laid over base, small and quick.

finetune_lm:
  causal:
    sentences: 160

mine:
  synonym_trials: 0

search_sa:
  keep: 3
  steps: 2

train_ce:
  relatives: 60
  epochs: 1

free:
  mine:
    neighbours: 3
    min_similarity: 0.6
  lessons:
    reversed: 0

teacher:
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  revision: a10cc1512eabd3dde888204e902eca88bddb4951
  sentences: 200
  proposals: 4
