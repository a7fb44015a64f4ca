"""What the two corpora of the formality task teach: rules, and pairs that need no search."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

import torch

from tgls.config import Params
from tgls.guards import fact_rules, switched_on
from tgls.guards.applying import permitted
from tgls.guards.cautions import close_cautions
from tgls.guards.entailment import Same, same_meaning
from tgls.models.causal import FrozenCausalModel
from tgls.models.encoder import Encoder
from tgls.models.pretrained import locate
from tgls.runtime.progress import progress
from tgls.tasks.recipe import Recipe
from tgls.search.synonyms import SYNONYM_ENTAILMENT, Swap, confirm_swaps
from tgls.store.mined import PARAPHRASES_FILE, write_mined, write_style, write_vocabulary
from tgls.store.prepared import read_offered_rules, write_pairs
from tgls.tasks.formality.recipe import read_recipe
from tgls.tasks.formality.rules.roughen import run_on
from tgls.paper.usage import Usage, usual_spellings
from tgls.tasks.protocol import Figures, Proposals
from tgls.text.limits import fits, reason_to_skip
from tgls.text.pair import Pair
from tgls.text.sentences import sentence_spans
from tgls.text.vocabulary import shared_vocabulary
from tgls.text.words import splice

CONTEXTS = 4  # sentences in which a rule is tried
MIN_GAIN = 0.7  # in log odds for the formal corpus: the new phrase is twice as much at home there
RULES_PER_PHRASE = 3
MAX_LOSS = 4.0  # nats a sentence. A rarer word costs less, and a wrong part of speech more.
# Between embeddings. Below it come pairs such as "always" and "often", which entailment passes.
SIMILAR_WORDS = 0.47
# The other guards cannot judge a new word, and search excuses a rule from them.
_FACTS = ("spans", "numbers", "negation", "logic", "terms")


def mine(
    corpus: Sequence[str],
    formal: Sequence[str],
    rules: Path,
    proposals: Proposals,
    out: Path,
    params: Params,
    device: torch.device,
) -> Figures:
    usage, spellings = Usage(corpus, formal), usual_spellings([*corpus, *formal])
    encoder = Encoder(locate(params.models.masked), device)
    casual = usage.casual_words(partial(encoder.nearest_words, min_cosine=SIMILAR_WORDS))
    offered = chain(  # The spellings hold no customer's name, so nor do the rules made from them.
        ((old, new) for old, new in usage.misspellings() if new in spellings),
        ((old, new) for old, new in casual if old in spellings and new in spellings),
        read_offered_rules(rules),
    )
    lm = FrozenCausalModel(
        locate(params.models.causal),
        device,
        params.precision.inference,
        params.objective.vocabulary,
    )
    same = same_meaning(SYNONYM_ENTAILMENT, params, device)
    learned = learn_rules(offered, usage, params.mine.synonym_trials, lm.log_probabilities, same)
    write_style(out, spellings, learned)
    if free := params.freedom:
        write_vocabulary(out, shared_vocabulary([*corpus, *formal], free.mine.min_uses))
    recipe = read_recipe(out, params)
    # Informal writers often set their marks well, and theirs are the sentences that will come.
    texts = [*corpus, *formal[: len(corpus) // 4]] if params.mine.relatives else []
    with progress("mine", len(texts), "sentences") as bar:
        relatives = restored_pairs(texts, recipe.close(), params.seed)
        bar.update(len(texts))
    write_mined(out, {}, relatives, {}, {})
    figures = {
        "share_with_relatives": len(relatives) / len(corpus),
        "phrase_rules": sum(map(len, learned.values())),
        "capitalised_words": sum(word != form for word, form in spellings.items()),
    }
    if params.freedom:
        write_pairs(out / PARAPHRASES_FILE, (starts := proposed_starts(proposals, recipe)).items())
        figures["share_taught"] = sum(map(bool, starts.values())) / max(1, len(proposals))
    return figures


def proposed_starts(proposals: Proposals, recipe: Recipe) -> dict[str, list[str]]:
    """A teacher's proposals that keep the facts, once the rules have tidied them.

    Where the teacher changed nothing, there are none. Where it broke a fact, the source is left
    out, or the generator would learn to leave just such sentences alone.
    """
    guards, starts = recipe.search_guards(), {}
    for asked, replies in proposals.items():
        source, texts = recipe.tidy(asked), [recipe.tidy(text) for text in replies if fits(text)]
        safe = permitted(guards, source, texts, len(texts))
        if safe:
            starts[source] = [text for text in safe if text != source]
    return starts


def learn_rules(
    offered: Iterable[tuple[str, str]],
    usage: Usage,
    count: int,
    log_probabilities: Callable[[Sequence[str]], list[float]],
    same: Same,
) -> dict[str, list[str]]:
    """Of the offered rules that make a phrase more formal, tries the `count` most useful.

    Rule files are noisy, so a rule stays only if it reads well and keeps the meaning where tried.
    """
    guards, swaps = switched_on(fact_rules() | close_cautions({}), _FACTS), {}
    for old, new in offered:
        uses = usage.uses(old)
        if uses and usage.is_known(new) and usage.formality(new) > usage.formality(old) + MIN_GAIN:
            trials = [Pair(text, splice(text, a, b, new)) for text, a, b in uses[:CONTEXTS]]
            swaps[old, new] = Swap(old, new, trials, len(uses))
    useful = sorted(swaps.values(), key=lambda swap: (-swap.support, swap.old, swap.new))
    safe = (s for s in useful if all(permitted(guards, old, [new], 1) for old, new in s.trials))
    rules: dict[str, list[str]] = defaultdict(list)
    tried = list(islice(safe, count))
    with progress("mine trials", len(tried), "rules") as bar:
        losses = [fmean(a - b for a, b in map(log_probabilities, swap.trials)) for swap in tried]
        bar.update(len(tried))
    fluent = [swap for swap, loss in zip(tried, losses, strict=True) if loss <= MAX_LOSS]
    for swap in confirm_swaps(fluent, same):
        rules[swap.old].append(swap.new)
    return {
        old: sorted(own, key=usage.formality, reverse=True)[:RULES_PER_PHRASE]
        for old, own in rules.items()
    }


def restored_pairs(texts: Iterable[str], recipe: Recipe, seed: int) -> dict[str, list[str]]:
    """Training pairs for punctuation: each text without its marks, and the text as written."""
    guards, pairs = recipe.search_guards(), {}
    for written in texts:
        text = recipe.tidy(written)
        if len(sentence_spans(text)) > len(sentence_spans(written)):
            continue  # A stop is worth learning only where the writer put it.
        source = recipe.tidy(run_on(text, random.Random(f"{seed}/{text}")))
        is_usable = source != text and reason_to_skip(source) is None
        if is_usable and permitted(guards, source, [text], 1):
            pairs[source] = [text]
    return pairs
