"""Reads a corpus of unlabelled sentences, and loads the model that finds the nearest of them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tgls.augmentation.labelled import Labelled, wording
from tgls.config import ModelsParams
from tgls.corpus.cleaning import clean_sentences, cleaned_forms
from tgls.errors import UserError
from tgls.profiles import load_profile

if TYPE_CHECKING:
    from tgls.augmentation.neighbours import Encode


def read_unlabelled(path: Path, column: str, known: Iterable[Labelled]) -> list[str]:
    """Cleans the corpus as training would, and leaves out the `known` rows and test rows."""
    params = load_profile("cpu").data.model_copy(update={"text_column": column})
    # The corpus has lost its greetings and its personal details, so these rows must lose theirs.
    seen = {wording(form) for row in known for form in cleaned_forms(row.text, params)}
    sentences = [text for text in clean_sentences(path, params) if wording(text) not in seen]
    if not sentences:
        raise UserError(
            f"{path} has no usable sentence that is not a labelled row already.\n"
            f"`tgls check {path}` shows what cleaning keeps."
        )
    return sentences


def load_encoder(device: str | None) -> "Encode":
    from tgls.models.device import find_device  # These bring in torch.
    from tgls.models.pretrained import locate
    from tgls.models.sentence_encoder import SentenceEncoder

    return SentenceEncoder(locate(ModelsParams().encoder), find_device(device), "fp32").vectors
