"""The formality task's rules, from its two corpora and a file such as PPDB's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch

from tgls.config import Params
from tgls.guards import fact_rules, permitted, switched_on
from tgls.models.encoder import Encoder
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.paper.causal import load_fluency_model
from tgls.paper.usage import Usage, usual_spellings
from tgls.runtime.progress import progress
from tgls.store.mined import write_style
from tgls.store.prepared import read_offered_rules
from tgls.text.pair import Pair
from tgls.text.words import splice

CONTEXTS = 4  # sentences in which a rule is tried
MIN_GAIN = 0.7  # in log odds for the formal corpus: the new phrase is twice as much at home there
RULES_PER_PHRASE = 3
MAX_LOSS = 4.0  # nats a sentence. A rarer word costs less, and a wrong part of speech more.
# Between embeddings. Below it come pairs such as "always" and "often", which entailment passes.
SIMILAR_WORDS = 0.47
_FACTS = ("spans", "numbers", "negation")  # The other guards cannot judge a new word.

Same = Callable[[Sequence[Pair]], list[bool]]


class Swap(NamedTuple):
    old: str
    new: str
    trials: list[Pair]
    support: int


def mine_rules(
    corpus: Sequence[str],
    formal: Sequence[str],
    rules: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    paper = params.paper
    assert paper
    usage, spellings = Usage(corpus, formal), usual_spellings([*corpus, *formal])
    encoder = Encoder(locate(params.models.masked), device)
    casual = usage.casual_words(partial(encoder.nearest_words, min_cosine=SIMILAR_WORDS))
    offered = chain(  # The spellings hold no customer's name, so nor do the rules made from them.
        ((old, new) for old, new in usage.misspellings() if new in spellings),
        ((old, new) for old, new in casual if old in spellings and new in spellings),
        read_offered_rules(rules),
    )
    learned = {}
    if paper.rule_trials:
        precision, vocabulary = params.precision.inference, params.models.vocabulary
        lm = load_fluency_model(locate(params.models.causal), device, precision, vocabulary)
        same = MeaningJudge(locate(paper.entailment), device).same_meaning
        learned = learn_rules(offered, usage, paper.rule_trials, lm.log_probabilities, same)
    write_style(out, spellings, learned)
    return {
        "phrase_rules": sum(map(len, learned.values())),
        "capitalised_words": sum(word != form for word, form in spellings.items()),
    }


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
    guards, swaps = switched_on(fact_rules(has_critic=False), _FACTS), {}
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
    verdicts = iter(same([trial for swap in fluent for trial in swap.trials]))
    for swap in fluent:
        if sum(islice(verdicts, len(swap.trials))) == len(swap.trials):
            rules[swap.old].append(swap.new)
    return {
        old: sorted(own, key=usage.formality, reverse=True)[:RULES_PER_PHRASE]
        for old, own in rules.items()
    }
