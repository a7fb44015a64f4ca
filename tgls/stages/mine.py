"""Gathers what search is offered: the corpus's near twins, a teacher's rewrites, and rules."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

import torch

from tgls.config import Params
from tgls.method.twins import nearest, twins
from tgls.models.pretrained import locate
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.paper.rule_mining import mine_rules
from tgls.store.mined import write_offers, write_style
from tgls.store.prepared import read_offered_rules, read_train
from tgls.store.proposals import read_proposals
from tgls.store.word_lists import write_vocabulary
from tgls.tasks.choosing import recipe_of
from tgls.tasks.formality.rules.choices import words_of
from tgls.tasks.recipe import Recipe, distinct_sentences
from tgls.text.limits import fits
from tgls.text.ordinary import allowed_stems
from tgls.text.sentences import sentences_of


def mine(
    *,
    snapshot: Path,
    formal: Path,
    rules: Path,
    proposals: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    texts = read_train(snapshot)
    corpus = texts[: params.mine.sentences]
    if params.paper:
        write_offers(out, {})
        if params.task != "formality":
            return {}
        second = read_train(formal)[: params.mine.sentences]
        return mine_rules(corpus, second, rules, out, params, device)
    write_vocabulary(out, allowed_stems())
    recipe = recipe_of(params, out)
    sources, offers = recipe.sources(corpus), {}
    if params.task == "formality":  # A twin in the same corpus is no more formal.
        write_style(out, {}, _usable_rules(rules, corpus))
    elif params.mine.neighbours and sources:
        encoder = SentenceEncoder(locate(params.models.encoder), device, params.precision.inference)
        near = nearest(encoder.vectors(sources, "mine vectors"), params.mine.min_similarity)
        offers = twins(sources, near, recipe, params.mine.neighbours)
    figures = {"share_with_twins": len(offers) / max(1, len(sources))}
    asked = texts[: params.teaching.sentences] if params.teaching else []
    taught = _teachers_offers(asked, read_proposals(proposals), recipe)
    write_offers(out, {s: [*offers.get(s, ()), *taught.get(s, ())] for s in taught | offers})
    return figures | ({"sentences_taught": len(taught)} if params.teaching else {})


def _teachers_offers(
    texts: Sequence[str], proposals: Mapping[str, Sequence[str]], recipe: Recipe
) -> dict[str, list[str]]:
    """The teacher's rewrites of each sentence, set as a model's own would be.

    The teacher saw the sentence tidied. Where that split it, the parts' rewrites are joined.
    """
    replies = {
        recipe.asked(source): [text for text in own if sentences_of(text) == [text]]
        for source, own in proposals.items()
    }
    found = {}
    for sentence in distinct_sentences(texts):
        parts = sentences_of(recipe.tidy(sentence))
        own = [replies.get(recipe.asked(part), []) for part in parts]
        joined = (
            " ".join(reply or part for reply, part in zip(row, parts, strict=True))
            for row in zip_longest(*own)
        )
        source = recipe.shown(sentence).text
        if rewrites := [recipe.styled(source, text) for text in joined if fits(text)]:
            found[source] = rewrites
    return found


def _usable_rules(rules: Path, corpus: Sequence[str]) -> dict[str, list[str]]:
    """Those whose words the corpus has. The critic judges each use of one."""
    known = {word for text in corpus for word in words_of(text)}
    usable: dict[str, list[str]] = {}
    for old, new in read_offered_rules(rules):
        if known.issuperset(words_of(old)):
            usable.setdefault(old, []).append(new)
    return usable
