"""A GPT-2 or a Llama generator on CTranslate2: sentences in, beams out."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ctranslate2 import Generator

from tgls.models.draft import Draft
from tgls.models.engine import batch_size, engine_options
from tgls.models.frames import Beam, Frame, causal_drafts
from tgls.models.ranking import read_ranking
from tgls.models.tokenizer import Tokens, read_tokenizer
from tgls.settings import Precision

FRAMES_FILE = "frames.json"
# CTranslate2 stops once enough beams have ended, when a longer one could still beat them.
PATIENCE = 2

Allowed = Callable[[Tokens], set[int]]  # the tokens that a source's rewrites may use


class CausalGenerator:
    """Its prompts are the names of its frames, and its vocabulary spells each token as its id."""

    def __init__(
        self, folder: Path, device: str | None, precision: Precision | None = None
    ) -> None:
        """The default is fp32, since CTranslate2's int8 changes half of a GPT-2's first beams."""
        stored = json.loads((folder / FRAMES_FILE).read_bytes())
        self.frames = {name: Frame(**frame) for name, frame in stored.items()}
        self.tokenizer, self.ranking = read_tokenizer(folder), read_ranking(folder)
        self._alone = [[name] for name in json.loads((folder / "vocabulary.json").read_bytes())]
        self.vocabulary_size = len(self._alone)
        self._generator = Generator(str(folder), **engine_options(device, precision or "fp32"))

    def drafts(
        self, sources: Sequence[str], prompt: str, beams: int, allowed: Allowed | None = None
    ) -> list[list[Draft]]:
        search = partial(self._search, allowed)
        return causal_drafts(search, self.tokenizer, self.frames[prompt], sources, beams)

    def _search(
        self, allowed: Allowed | None, sources: Sequence[Tokens], frame: Frame, beams: int
    ) -> list[list[Beam]]:
        """A batch shares its banned tokens and its length, so that batch mates change nothing."""
        batches = defaultdict(list)
        for row, source in enumerate(sources):
            batches[tuple(source) if allowed else len(source)].append(row)
        started: dict[int, Any] = {}
        for rows in batches.values():
            own = [sources[row] for row in rows]
            started.update(zip(rows, self._start(allowed, own, frame, beams), strict=True))
        results = (started[row].result() for row in range(len(sources)))
        found = (map(Beam, result.sequences_ids, result.scores) for result in results)
        return [[beam for beam in own if frame.end in beam.tokens][:beams] for own in found]

    def _start(
        self, allowed: Allowed | None, sources: Sequence[Tokens], frame: Frame, beams: int
    ) -> list[Any]:
        kept = {frame.end, *allowed(sources[0])} if allowed else range(self.vocabulary_size)
        return self._generator.generate_batch(
            [list(map(str, frame.around(source))) for source in sources],
            asynchronous=True,
            max_batch_size=batch_size(len(sources), beams, self._generator.num_generators),
            beam_size=beams,
            patience=PATIENCE,
            num_hypotheses=beams * PATIENCE,
            length_penalty=0,
            max_length=frame.longest_output(sources[0]),
            suppress_sequences=[own for token, own in enumerate(self._alone) if token not in kept],
            end_token=[frame.end],
            include_prompt_in_result=False,
            return_scores=True,
            return_end_token=True,
        )
