"""Which of the user's training pairs a model could never give back, by the rule guards."""

from collections.abc import Sequence

from tgls.config import Params
from tgls.corpus.readers import Example
from tgls.plugins import load_plugins
from tgls.search.free.vocabulary import shared_vocabulary, taught_stems, word_stems
from tgls.search.recipe import Recipe
from tgls.text.pair import Pair
from tgls.text.sentences import sentences_of


def obstacles(
    examples: Sequence[Example], corpus: Sequence[str], params: Params
) -> dict[Pair, list[str]]:
    """For each pair that has any, the guards that refuse it, or else what is wrong with it."""
    vocabulary = None
    if free := params.freedom:
        # With no tokenizer at hand, every word passes for ordinary English.
        texts = [*corpus, *(example.source for example in examples)]
        every = frozenset(stem for text in texts for stem in word_stems(text))
        vocabulary = shared_vocabulary(corpus, every, free.mine.min_uses)
        vocabulary |= taught_stems(examples, every)
    plugins = load_plugins(params.task, params.plugins)
    recipe = Recipe(params.guards, plugins=plugins, vocabulary=vocabulary)
    guards, found = recipe.own_guards(), {}
    for pair in (Pair(source, text) for source, own in examples for text in own):
        if len(sentences_of(pair.source)) > 1:
            found[pair] = ["several sentences"]
        elif recipe.is_copy(*pair):
            found[pair] = ["a copy"]
        elif refusals := [guard.name for guard in guards if not guard.allows([pair])[0]]:
            found[pair] = list(dict.fromkeys(refusals))
    return found
