# Rebuilds the starter's adapters from its examples: run `dvc repro` in this folder.
stages:
  train:
    foreach: [generator, critic]
    do:
      cmd: python -m tgls.models.starter.training ${item}
      deps:
        - ../tgls/models/starter/examples
        - ../tgls/models/starter/examples.py
        - ../tgls/models/starter/networks.py
        - ../tgls/models/starter/training.py
      params:
        - precision
        - ${item}
      outs:
        - ../tgls/models/starter/adapters/${item}.safetensors:
            cache: false  # They are in git, and in the package.
            persist: true  # The old one serves until the new one is whole.
