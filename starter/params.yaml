precision: bf16
generator:
  batch_size: 16
  rounds:
    seed: {after: null, learning_rate: 0.001, weights: &w {Paraphrase: 3.0, Recast: 2.0, Formalize: 1.0}}
    written: {after: seed, learning_rate: 0.0007, weights: *w}
critic:
  batch_size: 24
  rounds:
    seed: {after: null, learning_rate: 0.0004}
    written: {after: seed, learning_rate: 0.0003}
