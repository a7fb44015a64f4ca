"""Weights as format 2 stored them: the generator borrowed its embeddings from another network."""

from pathlib import Path
from typing import Any

_LENDER = "tgls_words_in"  # a key of the config, which names a folder beside the generator's


def weight_folders(folder: Path, config: dict[str, Any]) -> list[Path]:
    """Where the network's weights lie; a later folder's override an earlier one's.

    It takes the note of that out of `config`.
    """
    lender = config.pop(_LENDER, None)
    return [folder.with_name(lender), folder] if lender else [folder]
