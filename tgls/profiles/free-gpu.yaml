# The gpu profile: the cpu profile's method with a teacher and larger models, on the whole corpus.
# Laid over base and gpu.

models:
  causal:
    name: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951

free:
  lessons:
    reversed: 1

teacher:
  sentences: 20000
