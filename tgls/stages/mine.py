"""Mines neighbours, phrase rules and synonyms from the corpus, or rules of style from two."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path

import torch

from tgls.config import FreeParams, Params, Pretrained
from tgls.corpus.prepared import read_offered_rules, read_train, write_pairs
from tgls.models.causal import FrozenCausalModel
from tgls.models.encoder import Encoder
from tgls.models.entailment import EntailmentModel
from tgls.models.pretrained import locate, token_ids
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.plugins import load_plugins
from tgls.progress import progress
from tgls.search import mining
from tgls.search.formal_mining import learn_rules, restored_pairs
from tgls.search.free import neighbours as by_meaning
from tgls.search.free.vocabulary import ordinary_stems, shared_vocabulary
from tgls.search.guarding import Entailment
from tgls.search.recipe import Recipe
from tgls.search.synonyms import confirm_swaps, suggest_swaps, synonyms_of
from tgls.stored import PARAPHRASES_FILE, read_recipe, write_mined, write_style, write_vocabulary
from tgls.style.mining import Usage, usual_spellings
from tgls.text.pair import Pair

# A synonym is trusted in every sentence, so it must clear a far higher bar than one rewrite.
SYNONYM_ENTAILMENT = 0.8
# Between embeddings. Below it come pairs such as "always" and "often", which entailment passes.
SIMILAR_WORDS = 0.47
ENCODED_AT_ONCE = 1024

Same = Callable[[Sequence[Pair]], list[bool]]


def mine(
    *, snapshot: Path, formal: Path, rules: Path, out: Path, params: Params, device: torch.device
) -> dict[str, float]:
    sentences = read_train(snapshot)[: params.mine.sentences]
    same = _same_meaning(SYNONYM_ENTAILMENT, params, device)
    if params.formality:
        fluent = read_train(formal)[: params.mine.sentences]
        return _mine_style(sentences, fluent, rules, out, same, params, device)
    metrics = _mine_paraphrases(sentences, out, same, params)
    if free := params.freedom:
        metrics |= _mine_by_meaning(sentences, out, free, params, device)
    return metrics


def _same_meaning(threshold: float, params: Params, device: torch.device) -> Same:
    """Settings that ask for trials without an entailment model are refused before this."""
    if params.models.entailment is None:
        return lambda pairs: [False] * len(pairs)
    folder, precision = locate(params.models.entailment), params.precision.inference
    model = cache(partial(EntailmentModel, folder, device, precision))  # loaded at its first use
    return lambda pairs: Entailment(model(), threshold).allows(pairs) if pairs else []


def _mine_paraphrases(
    sentences: Sequence[str], out: Path, same: Same, params: Params
) -> dict[str, float]:
    settings, groups = params.mine, mining.group_sentences(sentences)
    swaps = suggest_swaps(groups, settings.synonym_trials, settings.min_support)
    swaps = confirm_swaps(swaps, same)
    synonyms = synonyms_of(swaps)
    plugins = load_plugins(params.task, params.plugins)
    guards = Recipe(params.guards, synonyms, plugins=plugins).guards()
    # Relatives show how people really reword a sentence, and are never outputs themselves.
    lenient = [guard for guard in guards if guard.name not in settings.excused]
    find = partial(mining.find_neighbours, groups, synonyms, seed=params.seed)
    with progress("mine", len(sentences), "sentences") as bar:
        neighbours = find(guards, settings.neighbours)
        relatives = find(lenient, settings.relatives)
        rules = mining.find_rules(groups, swaps, guards, settings.min_support)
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
    sentences: Sequence[str], out: Path, free: FreeParams, params: Params, device: torch.device
) -> dict[str, float]:
    settings, ordinary = free.mine, ordinary_stems(token_ids(locate(params.models.causal)))
    write_vocabulary(out, vocabulary := shared_vocabulary(sentences, ordinary, settings.min_uses))
    recipe = read_recipe(out, params)
    sentences = recipe.sources(sentences)  # A model gets one sentence at a time, and so must learn.
    if isinstance(free.encoder, Pretrained):
        vectors = _encoded(sentences, locate(free.encoder), params, device)
    else:
        vectors = by_meaning.tfidf_vectors(sentences, params.seed)
    near = by_meaning.nearest(vectors, settings.min_similarity)
    pairs = by_meaning.likely_pairs(sentences, near, recipe.own_guards(), settings.neighbours)
    same = _same_meaning(settings.min_entailment, params, device)
    found = by_meaning.confirmed_neighbours(pairs, same)
    write_pairs(out / PARAPHRASES_FILE, found.items())
    return {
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


def _mine_style(
    informal: Sequence[str],
    formal: Sequence[str],
    rules: Path,
    out: Path,
    same: Same,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    usage, spellings = Usage(informal, formal), usual_spellings([*informal, *formal])
    encoder = Encoder("AutoModelForMaskedLM", locate(params.models.masked), device)
    offered = chain(
        usage.misspellings(),
        usage.casual_words(partial(encoder.nearest_words, min_cosine=SIMILAR_WORDS)),
        read_offered_rules(rules),
    )
    lm = FrozenCausalModel(
        locate(params.models.causal),
        device,
        params.precision.inference,
        params.objective.vocabulary,
    )
    learned = learn_rules(offered, usage, params.mine.synonym_trials, lm.log_probabilities, same)
    write_style(out, spellings, learned)
    # Informal writers often set their marks well, and theirs are the sentences that will come.
    texts = [*informal, *formal[: len(informal) // 4]] if params.mine.relatives else []
    with progress("mine", len(texts), "sentences") as bar:
        relatives = restored_pairs(texts, read_recipe(out, params), params.seed)
        bar.update(len(texts))
    write_mined(out, {}, relatives, {}, {})
    return {
        "share_with_relatives": len(relatives) / len(informal),
        "phrase_rules": sum(map(len, learned.values())),
        "capitalised_words": sum(word != form for word, form in spellings.items()),
    }
