"""Mines a corpus's own paraphrases, and the phrase rules and synonyms behind them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from tgls.config import FreeParams, Params, Pretrained
from tgls.guards.entailment import same_meaning
from tgls.models.pretrained import locate
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.runtime.progress import progress
from tgls.search.synonyms import SYNONYM_ENTAILMENT, confirm_swaps, suggest_swaps, synonyms_of
from tgls.store.mined import PARAPHRASES_FILE, write_mined, write_vocabulary
from tgls.store.prepared import write_pairs
from tgls.tasks.paraphrase import groups as by_words
from tgls.tasks.paraphrase import neighbours as by_meaning
from tgls.tasks.paraphrase.guarding import plain_recipe, read_recipe
from tgls.tasks.protocol import Figures, Proposals
from tgls.text.lexicon import stem
from tgls.text.ordinary import ordinary_stems
from tgls.text.vocabulary import shared_vocabulary, taught_stems

ENCODED_AT_ONCE = 1024


def mine(
    corpus: Sequence[str],
    formal: Sequence[str],
    rules: Path,
    proposals: Proposals,
    out: Path,
    params: Params,
    device: torch.device,
) -> Figures:
    figures = _mine_by_words(corpus, out, params, device)
    if free := params.freedom:
        figures |= _mine_by_meaning(corpus, proposals, out, free, params, device)
    return figures


def _mine_by_words(
    sentences: Sequence[str], out: Path, params: Params, device: torch.device
) -> Figures:
    settings, groups = params.mine, by_words.group_sentences(sentences)
    swaps = suggest_swaps(groups, settings.synonym_trials, settings.min_support)
    public = shared_vocabulary(sentences, 1)  # No name is a synonym of another.
    swaps = [swap for swap in swaps if {stem(swap.old), stem(swap.new)} <= public]
    swaps = confirm_swaps(swaps, same_meaning(SYNONYM_ENTAILMENT, params, device))
    synonyms = synonyms_of(swaps)
    guards = replace(plain_recipe(params), synonyms=synonyms).search_guards()
    # Relatives show how people really reword a sentence, and are never outputs themselves.
    lenient = [guard for guard in guards if guard.name not in settings.excused]
    find = partial(by_words.find_neighbours, groups, synonyms, seed=params.seed)
    with progress("mine", len(sentences), "sentences") as bar:
        neighbours = find(guards, settings.neighbours)
        relatives = find(lenient, settings.relatives)
        rules = by_words.find_rules(groups, swaps, guards, settings.min_support)
        bar.update(len(sentences))
    write_mined(out, neighbours, relatives, rules, synonyms)
    return {
        "share_with_neighbours": len(neighbours) / len(sentences),
        "neighbour_pairs": sum(map(len, neighbours.values())),
        "share_with_relatives": len(relatives) / len(sentences),
        "phrase_rules": sum(map(len, rules.values())),
        "synonym_pairs": len(swaps),
    }


def _mine_by_meaning(
    sentences: Sequence[str],
    proposals: Proposals,
    out: Path,
    free: FreeParams,
    params: Params,
    device: torch.device,
) -> Figures:
    settings = free.mine
    write_vocabulary(out, vocabulary := shared_vocabulary(sentences, settings.min_uses))
    recipe = read_recipe(out, params)
    sentences = recipe.sources(sentences)  # A model gets one sentence at a time, and so must learn.
    if isinstance(free.encoder, Pretrained):
        vectors = _encoded(sentences, locate(free.encoder), params, device)
    else:
        vectors = by_meaning.tfidf_vectors(sentences, params.seed)
    near = by_meaning.nearest(vectors, settings.min_similarity)
    pairs = by_meaning.likely_pairs(sentences, near, recipe.search_guards(), settings.neighbours)
    same = same_meaning(settings.min_entailment, params, device)
    found = by_meaning.confirmed_neighbours(pairs, same)
    # The teacher may bring in any ordinary word. Those of its good proposals join the vocabulary.
    lenient = replace(recipe, vocabulary=vocabulary | ordinary_stems()).search_guards()
    taught = by_meaning.confirmed_neighbours(by_meaning.proposed_pairs(proposals, lenient), same)
    vocabulary |= taught_stems(taught.items())
    write_vocabulary(out, vocabulary)
    starts = {text: [*found.get(text, ()), *taught.get(text, ())] for text in found | taught}
    write_pairs(out / PARAPHRASES_FILE, starts.items())
    return {
        "share_taught": sum(source in taught for source in proposals) / max(1, len(proposals)),
        "vocabulary": len(vocabulary),
        "pairs_judged": len(pairs),
        "paraphrase_pairs": sum(map(len, found.values())) // 2,
        "share_with_paraphrases": len(found) / len(sentences),
    }


def _encoded(
    sentences: Sequence[str], folder: Path, params: Params, device: torch.device
) -> by_meaning.Vectors:
    encoder, vectors = SentenceEncoder(folder, device, params.precision.inference), []
    with progress("mine vectors", len(sentences), "sentences") as bar:
        for first in range(0, len(sentences), ENCODED_AT_ONCE):
            features = encoder.features(sentences[first : first + ENCODED_AT_ONCE])
            vectors.append(torch.stack([own.sentence for own in features]).cpu())
            bar.update(len(features))
    return torch.cat(vectors).numpy()
