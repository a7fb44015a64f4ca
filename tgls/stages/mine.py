"""Gathers what search is offered: the corpus's near twins, a teacher's rewrites, and rules."""

from collections.abc import Sequence
from pathlib import Path

import torch

from tgls.config import Params
from tgls.method.twins import nearest, twins
from tgls.models.pretrained import locate
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.paper.rule_mining import mine_rules
from tgls.store.mined import write_offers, write_style, write_vocabulary
from tgls.store.prepared import read_offered_rules, read_train
from tgls.store.proposals import read_proposals
from tgls.tasks.choosing import recipe_of
from tgls.tasks.formality.rules.choices import words_of
from tgls.tasks.recipe import Recipe
from tgls.text.limits import fits
from tgls.text.sentences import sentences_of
from tgls.text.vocabulary import allowed_stems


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
    corpus, second = (read_train(path)[: params.mine.sentences] for path in (snapshot, formal))
    if params.paper:
        write_offers(out, {})
        is_formality = params.task == "formality"
        return mine_rules(corpus, second, rules, out, params, device) if is_formality else {}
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
    taught = _taught(proposals, recipe)
    write_offers(out, {s: [*offers.get(s, ()), *taught.get(s, ())] for s in taught | offers})
    return figures | ({"sentences_taught": len(taught)} if params.teaching else {})


def _taught(proposals: Path, recipe: Recipe) -> dict[str, list[str]]:
    """The teacher's rewrites that are one sentence, each set as a model's own would be."""
    found = {}
    for asked, replies in read_proposals(proposals).items():
        source = recipe.shown(asked).text
        usable = (text for text in replies if fits(text) and sentences_of(text) == [text])
        if texts := [recipe.styled(source, text) for text in usable]:
            found[source] = texts
    return found


def _usable_rules(rules: Path, corpus: Sequence[str]) -> dict[str, list[str]]:
    """Those whose words the corpus has. The critic judges each use of one."""
    known = {word for text in corpus for word in words_of(text)}
    usable: dict[str, list[str]] = {}
    for old, new in read_offered_rules(rules):
        if known.issuperset(words_of(old)):
            usable.setdefault(old, []).append(new)
    return usable
