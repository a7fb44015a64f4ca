precision: bf16  # On a CPU without bf16, set fp32, which is then several times faster.

# Each model's rounds, in order. `Round` in tgls/method/priming.py describes the keys.
generator:
  seed:
    examples: {seed: null}
    batch_size: 16
    learning_rate: 0.001
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.0}
  written:
    examples: {written: null}
    batch_size: 16
    learning_rate: 0.0008
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.5}
  read1:
    examples: {read1: null}
    batch_size: 16
    learning_rate: 0.0006
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.5}
  read2:
    examples: {read2: null}
    batch_size: 16
    learning_rate: 0.0005
    new_tokens: {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.5}
  read3:
    examples: {read3: null}
    batch_size: 16
    sorted_together: 32
    learning_rate: 0.0003
    new_tokens: {Paraphrase: 2.5, Recast: 2.0, Formalize: 1.5}
  read4:
    examples: {read4: 2100, read3: 300, written: 400}
    batch_size: 16
    sorted_together: 32
    learning_rate: 0.0003
    new_tokens: {Paraphrase: 2.5, Recast: 2.0, Formalize: 1.5, Rearrange: 2.0}
  written2:
    examples: {written2: null, read4: 450, read2: 350}
    batch_size: 16
    sorted_together: 32
    learning_rate: 0.0002
    new_tokens: {Paraphrase: 2.5, Recast: 2.0, Formalize: 1.5, Rearrange: 2.0}

critic:
  seed:
    examples: {seed: null}
    batch_size: 24
    learning_rate: 0.0004
  read1:
    examples: {read1: null, written: null}
    batch_size: 24
    learning_rate: 0.0004
  read2:
    examples: {read2: null, written: 400}
    batch_size: 24
    learning_rate: 0.0003
  read3:
    examples: {read3: null, written: 300}
    batch_size: 24
    sorted_together: 32
    learning_rate: 0.0003
  review:
    examples: {read1: 2000, read2: 2000, read3: 1000, written: 400}
    batch_size: 24
    sorted_together: 32
    learning_rate: 0.0002
  read4:
    examples: {read4: null, read3: 500, written: 200}
    batch_size: 24
    sorted_together: 32
    learning_rate: 0.00015
