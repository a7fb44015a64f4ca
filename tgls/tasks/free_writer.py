"""Rewrites in free wording, and falls back to close wording."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from pathlib import Path

import torch

from tgls.config import Params, Precision
from tgls.guards import Guard
from tgls.guards.applying import Entailment, permitted
from tgls.guards.reading import read
from tgls.guards.roles import keeps_strangers
from tgls.models.generator import Draft, Drafter, FreeGenerator, WithStandIns
from tgls.models.pretrained import ordinary_words
from tgls.results import Rewrite
from tgls.search.free.confidence import SOURCES_OWN
from tgls.search.free.objective import free_objective, load_reader
from tgls.search.free.referee import Referee
from tgls.search.objective import Objective, Scorer
from tgls.search.recipe import Recipe
from tgls.store.manifest import ENCODER, Manifest
from tgls.store.mined import read_vocabulary, write_vocabulary
from tgls.store.model_folder import add_model
from tgls.store.prepared import read_pairs
from tgls.tasks.assembly import encoder_folder
from tgls.tasks.writer import CloseWriter, Models, Rewrites, Writer, ranking
from tgls.text.pair import Pair
from tgls.text.vocabulary import taught_stems, word_stems

Drafts = Mapping[str, list[Draft]]  # each source's

SURE = math.log(0.8)  # A generator is this sure of a beam that it was taught, as a user's pair is.
SURE_GAIN = 0.1  # Such a beam reaches the judge, however strange its words are to the corpus.

# A sentence with this many words outside the vocabulary is unlike the corpus. Most of its free
# rewrites that gain less than this are garbled, so close wording serves it better.
STRANGE_WORDS, STRANGE_GAIN = 2, 1.25


def pack_free(folder: Path, lm: Path, mined: Path, pairs: Path, params: Params) -> None:
    """Adds to a model folder what free wording needs, if it is in force."""
    if params.freedom:
        add_model(encoder_folder(params, lm / "masked"), folder / ENCODER, params)
        taught = taught_stems(read_pairs(pairs), ordinary_words(lm / "causal"))
        write_vocabulary(folder, read_vocabulary(mined) | taught)


def load_free_writer(
    folder: Path,
    manifest: Manifest,
    recipe: Recipe,
    models: Models,
    close: CloseWriter,
    device: torch.device,
    precision: Precision,
    scorers: Sequence[Scorer] = (),
) -> "FreeWriter":
    """It shares the models of `close`. `scorers` are what the task adds to the objective."""
    assert manifest.free and models.entailment
    generator, params = models.generator.model, manifest.free
    reader = load_reader(folder / ENCODER, device, precision)
    other_terms = params.model_copy(update={"likelihood": 0})  # A beam comes with its likelihood.
    shared = free_objective(models.lm, reader, other_terms, generator)
    return FreeWriter(
        WithStandIns(FreeGenerator(generator, manifest.decoding.beams)),
        Objective([*shared.eager, *scorers, *recipe.plugins.scorers], shared.lazy),
        Referee(Entailment(models.entailment, params.min_meaning), params),
        recipe,
        close,
        manifest.tries,
        manifest.decoding.beams,
    )


class FreeWriter(Writer):
    """Ranks beams by the objective, and has the judge check the leaders.

    A sentence with no rewording that beats it gets the next of the `tries`, with more beams. After
    the last it gets a slighter change, and failing that `close` writes.
    """

    def __init__(
        self,
        generator: Drafter,
        objective: Objective,
        referee: Referee,
        recipe: Recipe,
        close: CloseWriter,
        tries: Sequence[int],
        widest: int,
    ) -> None:
        self._params = params = referee.params
        self._min_score = -math.inf if params.min_score is None else params.min_score
        self._generator, self._objective = generator, objective
        self._tries, self._widest = tries or [widest], widest
        self._referee, self._recipe, self._close = referee, recipe, close

    def write(self, sources: Sequence[str], n: int, protect: Sequence[str]) -> list[Rewrites]:
        best: dict[str, Rewrites] = dict.fromkeys(sources, ())
        seen: dict[str, set[str]] = {source: set() for source in sources}
        slight: dict[str, list[Draft]] = {source: [] for source in sources}
        rules = self._recipe.own_guards(protect)

        def left() -> list[str]:
            return [source for source, rewrites in best.items() if not rewrites]

        widths = sorted({min(n * beams, self._widest) for beams in self._tries})
        for width in widths:
            reworded: dict[str, list[Draft]] = {source: [] for source in left()}
            for source, drafts in zip(left(), self._generator.drafts(left(), width), strict=True):
                for draft in drafts:
                    draft = draft._replace(text=self._recipe.tidy(draft.text, protect))
                    if draft.text not in seen[source]:
                        seen[source].add(draft.text)
                        is_slight = self._recipe.is_slight(source, draft.text)
                        (slight if is_slight else reworded)[source].append(draft)
            best |= self._best(reworded, n, rules)
        best |= self._best({source: slight[source] for source in left()}, n, rules)
        closer = self._close.write(left(), n, protect, widths[0])
        for source, rewrites in zip(left(), closer, strict=True):
            best[source] = tuple(one for one in rewrites if one.score >= self._min_score)
        return [best[source] for source in sources]

    def needless(self, sentences: Iterable[str], protect: Sequence[str]) -> dict[str, str]:
        return self._close.needless(sentences, protect)

    def _best(self, drafts: Drafts, n: int, rules: Sequence[Guard]) -> dict[str, Rewrites]:
        safe = {
            source: [draft for draft in own if self._is_worth_ranking(source, draft, rules)]
            for source, own in drafts.items()
        }
        safe = {source: own for source, own in safe.items() if own}
        sure = {(s, d.text) for s, own in safe.items() for d in own if d.log_probability > SURE}

        def floor(source: str, text: str) -> float:
            return 0 if (source, text) in sure else self._least_score(source)

        settled = self._referee.settle(list(safe), self._gains(safe), n, floor)
        return {
            source: tuple(starmap(Rewrite, scores.items()))[:n]
            for source, scores in zip(safe, settled, strict=True)
        }

    def _is_worth_ranking(self, source: str, beam: Draft, rules: Sequence[Guard]) -> bool:
        """Whether it is safe, no copy, and leaves each word that the corpus lacks in its role."""
        recipe = self._recipe
        if recipe.is_copy(source, beam.text) or not permitted(rules, source, [beam.text], 1):
            return False
        is_pinning = self._params.pins_rare_words and "roles" in recipe.settings.rules
        if beam.log_probability > SURE or not is_pinning:
            return True
        return keeps_strangers(read(source), read(beam.text), recipe.vocabulary or ())

    def _gains(self, drafts: Drafts) -> list[dict[str, float]]:
        """Each draft's score less its source's, for the best of those that read the same."""
        pairs = [Pair(s, text) for s, own in drafts.items() for text in (s, *(d.text for d in own))]
        found = dict(zip(pairs, self._objective.log_scores(pairs), strict=True))

        def gain(source: str, draft: Draft) -> float:
            likelihood = draft.log_probability / draft.tokens - SOURCES_OWN
            rest = found[Pair(source, draft.text)] - found[Pair(source, source)]
            least = SURE_GAIN if draft.log_probability > SURE else -math.inf
            return max(least, rest + self._params.likelihood * likelihood)

        gains = ({d.text: gain(source, d) for d in own} for source, own in drafts.items())
        return [{text: own[text] for text in ranking(own)} for own in gains]

    def _least_score(self, source: str) -> float:
        strange = word_stems(source).difference(self._recipe.vocabulary or ())
        return max(self._min_score, STRANGE_GAIN if len(strange) >= STRANGE_WORDS else 0)
