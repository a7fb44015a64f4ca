precision: bf16  # On a CPU without bf16, set fp32, which is then several times faster.
generator:
  seed:
    batch_size: 16
    learning_rate: 0.001
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.0}
  written:
    batch_size: 16
    learning_rate: 0.0008
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.5}
  read1:
    batch_size: 16
    learning_rate: 0.0006
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.5}
  read2:
    batch_size: 16
    learning_rate: 0.0005
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.5}
critic:
  seed:
    batch_size: 24
    learning_rate: 0.0004
  read1:
    batch_size: 24
    learning_rate: 0.0004
    review: {written: 2200}
  read2:
    batch_size: 24
    learning_rate: 0.0003
    review: {written: 400}
