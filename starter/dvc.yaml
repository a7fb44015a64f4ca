# Rebuilds the starter's adapters from its examples: run `dvc repro` in this folder.
stages:
  train:
    foreach: [generator, critic]
    do:
      cmd: python -m tgls.method.priming ${item}
      deps:
        - ../tgls/models/starter/examples
        - ../tgls/models/starter/examples.py
        - ../tgls/models/starter/networks.py
        - ../tgls/models/starter/settings.py
        - ../tgls/method/learning.py
        - ../tgls/method/losses.py
        - ../tgls/method/priming.py
        - ../tgls/models/critic.py
        - ../tgls/models/export.py
        - ../tgls/models/prompts.py
        - ../tgls/models/training.py
      params:
        - precision
        - ${item}
      outs:
        - ../tgls/models/starter/adapters/${item}.safetensors:
            cache: false  # They are in git, and in the package.
            persist: true  # The old one serves until the new one is whole.
