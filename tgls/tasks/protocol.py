"""What a task must provide, and the one place where a task's name becomes its code.

A task is a package with a module for each part below. A part is imported when it is first asked
for, so a stage loads only its own task's code, and only that code enters its fingerprint.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar, cast

from tgls.config import Params, Wording, built_in

if TYPE_CHECKING:
    import torch

    from tgls.models.adapting import Adapter
    from tgls.models.masked import MaskedModel
    from tgls.search.edits import Edit
    from tgls.search.objective import Scorer
    from tgls.search.recipe import Recipe
    from tgls.store.manifest import Manifest
    from tgls.text.pair import Example, Pair
    from tgls.text.prompt import Prompt

Figures = dict[str, float]
Columns = Mapping[str, Sequence[float]]  # under each name, a value for each sentence
Proposals = Mapping[str, Sequence[str]]  # a teacher's rewrites of some sentences, unchecked
T = TypeVar("T")


class Learning(Protocol):
    """What is learned from plain sentences. `formal` is the second corpus, if there is one."""

    LEARNS_COPIES: bool  # whether the generator learns to copy what search cannot improve

    def adapt(
        self, adapter: Adapter, corpus: Sequence[str], formal: Sequence[str], params: Params
    ) -> dict[str, list[float]]:
        """Fine-tunes the objective's causal and masked model. Returns the losses of each."""

    def train_judges(
        self, adapter: Adapter, corpus: Sequence[str], formal: Sequence[str], params: Params
    ) -> Figures:
        """Trains the models that only evaluation uses."""


class Teaching(Protocol):
    """What a teacher is asked. This part needs no torch."""

    PROMPT: Prompt

    def sources(self, corpus: Sequence[str], params: Params) -> list[str]:
        """The distinct sentences to ask about, in the corpus's order."""

    def shown(self, source: str) -> str:
        """As the teacher sees it."""


class Mining(Protocol):
    def mine(
        self,
        corpus: Sequence[str],
        formal: Sequence[str],
        rules: Path,
        proposals: Proposals,
        out: Path,
        params: Params,
        device: torch.device,
    ) -> Figures:
        """Writes to `out` what the corpora offer to search. `rules` are the user's own.

        It must call `write_mined`, and return `share_with_relatives` among its figures.
        """


class Guarding(Protocol):
    """The rules that bind a rewrite. This part needs no torch."""

    FILES: Sequence[str]  # the mined files that a model folder needs copies of

    def read_recipe(self, folder: Path, settings: Params | Manifest) -> Recipe:
        """From the mined files, or from a model folder's copies of them."""

    def plain_recipe(self, params: Params) -> Recipe:
        """For when nothing has been mined."""

    def obstacles(
        self, examples: Sequence[Example], corpus: Sequence[str], params: Params
    ) -> dict[Pair, list[str]]:
        """The user's pairs that a model could never give back, each with the reasons."""


class Searching(Protocol):
    """What the task adds to the paper's objective and word edits."""

    NEEDS_TRAINING: bool  # whether pretrained models alone cannot score a rewrite

    def scorers(self, masked: MaskedModel, folder: Path, params: Params) -> list[Scorer]:
        """Their log scores are never above 0. `folder` is the masked model's."""

    def edits(self, recipe: Recipe, mined: Path, params: Params) -> list[tuple[Edit, float]]:
        """Each with how often it is drawn."""


class Measures(NamedTuple):
    columns: Columns
    figures: Mapping[str, float] = {}
    summary: Sequence[str] = ()  # the figures, as lines for a terminal
    causal: Path | None = None  # the judge of perplexity, if the task has its own


class Measuring(Protocol):
    ALPHA: float  # BLEU's weight in choosing the best round, whatever `evaluate.alpha` is
    NEEDS_JUDGES: bool
    SHARES: Sequence[str]  # the columns whose means are reported

    def counts_as_change(self, pair: Pair) -> bool: ...

    def measure(
        self,
        examples: Sequence[Example],
        outputs: Sequence[str],
        columns: Columns,
        recipe: Recipe,
        judges: Path | None,
        device: torch.device,
    ) -> Measures:
        """What the task adds to the `columns` that every task has."""

    def quality(self, columns: Columns, wording: Wording) -> tuple[str, Sequence[float]]:
        """The figure by which the gate compares models, from 0 to 100, with its name."""


Parts = tuple[Learning, Teaching, Mining, Guarding, Searching, Measuring]


@dataclass(frozen=True)
class Part(Generic[T]):
    name: str

    def module(self, task: str) -> str:
        return f"tgls.tasks.{built_in(task)}.{self.name}"

    def of(self, settings: Params | Manifest) -> T:
        return cast(T, import_module(self.module(settings.task)))


LEARNING: Part[Learning] = Part("learning")
TEACHING: Part[Teaching] = Part("teaching")
MINING: Part[Mining] = Part("mining")
GUARDING: Part[Guarding] = Part("guarding")
SEARCHING: Part[Searching] = Part("searching")
MEASURING: Part[Measuring] = Part("measuring")


def read_recipe(folder: Path, settings: Params | Manifest) -> Recipe:
    return GUARDING.of(settings).read_recipe(folder, settings)


def modules_behind(task: str) -> dict[str, str]:
    """For fingerprints: the task's module that each name imported from here stands for."""
    parts = {name: part for name, part in globals().items() if isinstance(part, Part)}
    parts[read_recipe.__name__] = GUARDING
    return {f"{__name__}.{name}": part.module(task) for name, part in parts.items()}
