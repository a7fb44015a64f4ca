"""The files that a pretrained model's folder must hold. Importing this loads no torch."""

from tgls.models.tokenizer import TOKENIZER

CONFIG, WEIGHTS = "config.json", "model.safetensors"
NEEDED = (CONFIG, TOKENIZER, WEIGHTS)
