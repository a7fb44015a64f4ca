# The small profile: the cpu profile, but a smaller generator learns, so that rewriting costs less.
train_ce:
  learning_rate: 1.5e-3
train_mm:
  learning_rate: 6.0e-4
student:
  name: google/flan-t5-small
  revision: 0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab
  examples: 8000  # of the starter's, which it learns first
