"""The files that a pretrained model's folder must hold. Importing this loads no torch."""

from tgls.models.tokenizer import TOKENIZER

CONFIG, WEIGHTS = "config.json", "model.safetensors"
NEEDED = (CONFIG, TOKENIZER, WEIGHTS)
RANKING_FILE, RANKING_FORMAT = "token_ranking.json", "tgls-token-ranking"
