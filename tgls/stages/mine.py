"""Mines neighbours, phrase rules and synonyms from the corpus."""

from pathlib import Path

import torch

from tgls.config import Params
from tgls.corpus.prepared import read_train
from tgls.models.entailment import EntailmentModel
from tgls.models.pretrained import locate
from tgls.search import mining
from tgls.search.guarding import Entailment, build_rules
from tgls.search.synonyms import confirm_swaps, suggest_swaps, synonyms_of
from tgls.stored import write_mined

# A synonym is trusted in every sentence, so it must clear a far higher bar than one rewrite.
SYNONYM_ENTAILMENT = 0.8


def mine(*, train: Path, out: Path, params: Params, device: torch.device) -> dict[str, float]:
    settings = params.mine
    sentences = read_train(train)[: settings.sentences]
    groups = mining.group_sentences(sentences)

    swaps = suggest_swaps(groups, settings.synonym_trials, settings.min_support)
    if swaps and params.models.entailment:
        folder = locate(params.models.entailment)
        model = EntailmentModel(folder, device, params.precision.inference)
        swaps = confirm_swaps(swaps, Entailment(model, SYNONYM_ENTAILMENT).allows)
    synonyms = synonyms_of(swaps)

    guards = build_rules(params.guards, synonyms)
    neighbours = mining.find_neighbours(groups, synonyms, guards, settings.neighbours, params.seed)
    # Relatives show how people really reword a sentence, and are never outputs themselves.
    lenient = [guard for guard in guards if guard.name not in settings.excused]
    relatives = mining.find_neighbours(groups, synonyms, lenient, settings.relatives, params.seed)
    rules = mining.find_rules(groups, swaps, guards, settings.min_support)
    write_mined(out, neighbours, relatives, rules, synonyms)
    return {
        "share_with_neighbours": len(neighbours) / len(sentences),
        "neighbour_pairs": sum(map(len, neighbours.values())),
        "share_with_relatives": len(relatives) / len(sentences),
        "phrase_rules": sum(map(len, rules.values())),
        "synonym_pairs": len(swaps),
    }
