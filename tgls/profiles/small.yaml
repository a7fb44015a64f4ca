# The cpu profile for a small corpus: a teacher, and a generator that needs few examples.
# Laid over base.

models:
  causal:
    name: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac

finetune_lm:
  causal:
    batch_size: 16
    learning_rate: 1.0e-4
  masked:
    epochs: 0

mine:
  min_support: 2

search_sa:
  keep: 5
  shard_size: 128

train_ce:
  relatives: null
  batch_size: 8
  learning_rate: 2.0e-4

rounds: {}  # `{r1: ce}` adds a round of stage 2

decoding:
  beams: 12

free:
  mine:
    min_uses: 0
  lessons:
    disguised: 0.08
    reversed: 2

teacher:
  sentences: 1000
