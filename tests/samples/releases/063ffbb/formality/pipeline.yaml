# The only graph: `dvc repro` and `tgls run` both follow it.
vars:
  - pipeline_version: 1

stages:
  code:
    desc: Check params.yaml, and hash the installed code that each stage runs.
    cmd: tgls fingerprint code
    always_changed: true
    outs:
      - code/prepare
      - code/finetune_lm
      - code/mine
      - code/search_sa
      - code/train_ce
      - code/search_beam
      - code/train_mm
      - code/package
      - code/train_judges
      - code/evaluate

  prepare:
    desc: Clean the corpus and set validation data aside.
    cmd: tgls stage prepare
    deps: [code/prepare, data, "${data.corpus}"]
    params: [data]
    outs:
      - artifacts/corpus/train.jsonl
      - artifacts/corpus/snapshot.jsonl
      - artifacts/corpus/formal.jsonl
      - artifacts/corpus/validation.jsonl
      - artifacts/corpus/pairs.jsonl
      - artifacts/corpus/rules.jsonl
    metrics:
      - metrics/prepare.json: {cache: false}

  finetune_lm:
    desc: Adapt the causal and the masked language model to the corpus.
    cmd: tgls stage finetune_lm
    deps: [code/finetune_lm, artifacts/corpus/snapshot.jsonl, artifacts/corpus/formal.jsonl]
    params: [task, seed, precision.training, models.causal, models.masked, finetune_lm]
    outs: [artifacts/lm]
    metrics:
      - metrics/finetune_lm.json: {cache: false}
    plots:
      - plots/finetune_lm.csv: {cache: false, x: step, y: loss}

  mine:
    desc: Find the corpus's own paraphrases, and the phrase rules and synonyms behind them.
    cmd: tgls stage mine
    deps: [code/mine, artifacts/corpus/snapshot.jsonl, artifacts/corpus/formal.jsonl, artifacts/corpus/rules.jsonl]
    params: [task, seed, precision.inference, models, mine, objective.vocabulary, guards, plugins]
    outs: [artifacts/mined]
    metrics:
      - metrics/mine.json: {cache: false}

  search_sa:
    desc: Anneal each source into pseudo-references.
    cmd: tgls stage search_sa
    deps: [code/search_sa, artifacts/corpus/train.jsonl, artifacts/lm, artifacts/mined]
    params:
      - task
      - seed
      - precision.inference
      - models.entailment
      - objective
      - edits
      - guards
      - formality
      - plugins
      - search_sa
    outs: [artifacts/pseudo_references.jsonl]
    metrics:
      - metrics/search_sa.json: {cache: false}

  train_ce:
    desc: Train the generator on the pseudo-references, by cross-entropy.
    cmd: tgls stage train_ce
    deps:
      - code/train_ce
      - artifacts/pseudo_references.jsonl
      - artifacts/mined
      - artifacts/corpus/pairs.jsonl
      - artifacts/lm/causal
    params: [task, seed, precision, train_ce]
    outs: [artifacts/generators/ce]
    metrics:
      - metrics/train_ce.json: {cache: false}
    plots:
      - plots/train_ce.csv: {cache: false, x: step, y: loss}

  search_beam:
    foreach: ${rounds}
    do:
      desc: Decode a slice of the corpus, and anneal from the beams.
      cmd: tgls stage search_beam ${key}
      deps:
        - code/search_beam
        - artifacts/corpus/train.jsonl
        - artifacts/lm
        - artifacts/mined
        - artifacts/generators/${item}
      params:
        - task
        - seed
        - precision.inference
        - models.entailment
        - objective
        - edits
        - guards
        - formality
        - plugins
        - decoding
        - search_beam
      outs:
        - artifacts/candidates/${key}.jsonl
      metrics:
        - metrics/search_beam-${key}.json: {cache: false}

  train_mm:
    foreach: ${rounds}
    do:
      desc: Train the generator to prefer the best candidate, by a margin.
      cmd: tgls stage train_mm ${key}
      deps:
        - code/train_mm
        - artifacts/generators/${item}
        - artifacts/candidates/${key}.jsonl
      params: [seed, precision.training, train_mm]
      outs:
        - artifacts/generators/${key}
      metrics:
        - metrics/train_mm-${key}.json: {cache: false}
      plots:
        - plots/train_mm-${key}.csv: {cache: false, x: step, y: loss}

  package:
    desc: Make the model folder from the generator that does best on validation data.
    cmd: tgls stage package
    deps:
      - code/package
      - artifacts/corpus/validation.jsonl
      - artifacts/lm
      - artifacts/mined
      - artifacts/generators
    params:
      - task
      - precision.inference
      - models.entailment
      - objective
      - guards
      - formality
      - plugins
      - rounds
      - decoding
      - ranking
    outs: [artifacts/model]
    metrics:
      - metrics/package.json: {cache: false}

  train_judges:
    desc: For formality, train the judges that evaluation and the gate use.
    cmd: tgls stage train_judges
    deps: [code/train_judges, artifacts/corpus/snapshot.jsonl, artifacts/corpus/formal.jsonl]
    params:
      - seed
      - precision.training
      - models.causal
      - models.masked
      - finetune_lm.causal.vocabulary
      - train_judges
    outs: [artifacts/judges]
    metrics:
      - metrics/train_judges.json: {cache: false}

  evaluate:
    desc: Score the model on validation data, beside copying the input.
    cmd: tgls stage evaluate
    deps: [code/evaluate, artifacts/corpus/validation.jsonl, artifacts/model, artifacts/judges]
    params: [evaluate]
    outs: [artifacts/validation_rewrites.jsonl]
    metrics:
      - metrics/evaluate.json: {cache: false}
    plots:
      - plots/evaluate.csv: {cache: false, template: scatter, x: row, y: source_bleu}
