"""Rewrites in free wording, and falls back to close wording."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path

import torch

from tgls.config import Params, Precision
from tgls.guards import Guard
from tgls.guards.applying import permitted
from tgls.guards.reading import read
from tgls.guards.roles import keeps_strangers
from tgls.models.generator import Draft, Drafter, FreeGenerator, WithStandIns
from tgls.models.pretrained import locate, ordinary_words
from tgls.search.free.objective import free_objective, load_reader
from tgls.search.free.referee import Referee
from tgls.search.objective import Objective, Scorer
from tgls.search.recipe import Recipe
from tgls.store.manifest import ENCODER, JUDGE, Manifest
from tgls.store.mined import read_vocabulary, write_vocabulary
from tgls.store.model_folder import add_model
from tgls.store.prepared import read_pairs
from tgls.tasks.assembly import encoder_folder, load_judge
from tgls.tasks.writer import CloseWriter, Models, Rewrites, Writer, best_rewrites
from tgls.text.pair import Pair
from tgls.text.vocabulary import taught_stems, word_stems

SURE = math.log(0.8)  # A generator is this sure of a beam that it was taught, as a user's pair is.
SURE_GAIN = 0.1  # Such a beam reaches the judge, however strange its words are to the corpus.

# A sentence with this many words outside the vocabulary is unlike the corpus. Most of its free
# rewrites that gain less than this are garbled, so close wording serves it better.
STRANGE_WORDS, STRANGE_GAIN = 2, 1.25


def pack_free(folder: Path, lm: Path, mined: Path, pairs: Path, params: Params) -> None:
    """Adds to a model folder what free wording needs, if it is in force."""
    if free := params.freedom:
        add_model(encoder_folder(params, lm / "masked"), folder / ENCODER, params)
        add_model(locate(free.judge), folder / JUDGE, params)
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
    """It shares the weights of `close`. `scorers` are what the task adds to the objective."""
    assert manifest.free
    generator, extra = models.generator.model, [*scorers, *recipe.plugins.scorers]
    reader = load_reader(folder / ENCODER, device, precision)
    judge = load_judge(folder / JUDGE, manifest.free.min_meaning, device, precision)
    return FreeWriter(
        WithStandIns(FreeGenerator(generator, manifest.decoding.beams)),
        free_objective(models.lm, reader, manifest.free, extra, generator),
        Referee(judge, manifest.free),
        models.checks,
        recipe,
        close,
    )


class FreeWriter(Writer):
    """Ranks by the objective that search used.

    Slighter changes are offered only where no rewording beats the source, and then `close` writes.
    """

    def __init__(
        self,
        generator: Drafter,
        objective: Objective,
        referee: Referee,
        checks: Sequence[Guard],
        recipe: Recipe,
        close: CloseWriter,
    ) -> None:
        self._params = params = referee.params
        self._min_score = -math.inf if params.min_score is None else params.min_score
        self._generator, self._objective, self._checks = generator, objective, checks
        self._referee, self._recipe, self._close = referee, recipe, close

    def write(self, sources: Sequence[str], n: int, protect: Sequence[str]) -> list[Rewrites]:
        rules, safe = self._recipe.own_guards(protect), {}
        sure: set[Pair] = set()
        for source, drafts in zip(sources, self._generator.drafts(sources), strict=True):
            beams = [d._replace(text=self._recipe.tidy(d.text, protect)) for d in drafts]
            changed = (beam.text for beam in beams if self._is_worth_ranking(source, beam))
            safe[source] = permitted(rules, source, changed, len(beams))
            sure |= {Pair(source, beam.text) for beam in beams if beam.log_probability > SURE}
        best: dict[str, Rewrites] = {}
        left = list(safe)
        for slight in (False, True):
            families = {
                s: [t for t in safe[s] if self._recipe.is_slight(s, t) == slight] for s in left
            }
            settled = self._referee.settle(left, self._gains(families, sure))
            gains = [self._trusted(*row, sure) for row in zip(left, settled, strict=True)]
            best |= zip(left, best_rewrites(self._checks, left, gains, n), strict=True)
            left = [source for source in left if not best[source]]
        for source, rewrites in zip(left, self._close.write(left, n, protect), strict=True):
            best[source] = tuple(one for one in rewrites if one.score >= self._min_score)
        return [best[source] for source in sources]

    def needless(self, sentences: Iterable[str], protect: Sequence[str]) -> dict[str, str]:
        return self._close.needless(sentences, protect)

    def _is_worth_ranking(self, source: str, beam: Draft) -> bool:
        """Whether it is no copy, and leaves each word that the corpus lacks in its own role."""
        recipe = self._recipe
        if recipe.is_copy(source, beam.text):
            return False
        is_pinning = self._params.pins_rare_words and "roles" in recipe.settings.rules
        if beam.log_probability > SURE or not is_pinning:
            return True
        return keeps_strangers(read(source), read(beam.text), recipe.vocabulary or ())

    def _gains(
        self, families: Mapping[str, Sequence[str]], sure: Container[Pair]
    ) -> list[dict[str, float]]:
        """Each text's score less its source's."""
        pairs = [Pair(source, text) for source, own in families.items() for text in (source, *own)]
        found = dict(zip(pairs, self._objective.log_scores(pairs), strict=True))

        def gain(source: str, text: str) -> float:
            least = SURE_GAIN if text != source and Pair(source, text) in sure else -math.inf
            return max(least, found[Pair(source, text)] - found[Pair(source, source)])

        return [{t: gain(source, t) for t in (source, *own)} for source, own in families.items()]

    def _trusted(
        self, source: str, gains: Mapping[str, float], sure: Container[Pair]
    ) -> Mapping[str, float]:
        strange = word_stems(source).difference(self._recipe.vocabulary or ())
        least = max(self._min_score, STRANGE_GAIN if len(strange) >= STRANGE_WORDS else 0)
        return {t: g for t, g in gains.items() if g >= least or Pair(source, t) in sure}
