"""What a teacher is asked, and what it answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from tgls.text.tables import read_table


class Prompt(NamedTuple):
    instruction: str
    request: str  # stands before each sentence, so that it is not taken for a question to answer
    examples: Mapping[str, str]  # sentences, each with a good reply
    aversion: float = 0.0  # what a local teacher pays, in log-probability, to reuse a content word

    def ask(self, sentence: str) -> str:
        kind = "question" if sentence.endswith("?") else "statement"
        return f"{self.request.format(kind=kind)} {sentence}"

    def chat(self, last: str) -> list[dict[str, str]]:
        """A chat in which the examples have been answered, and `last` is asked next."""
        turns = [("system", self.instruction)]
        for sentence, reply in self.examples.items():
            turns += [("user", self.ask(sentence)), ("assistant", reply)]
        return [{"role": role, "content": text} for role, text in (*turns, ("user", last))]


class Reply(NamedTuple):
    source: str
    number: int  # among the replies to this source
    text: str  # empty if it was refused or cut off


class Teacher(Protocol):
    def replies(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        """A reply to each sentence under each of its numbers, in any order."""


def bundled_prompt(module: str, name: str = "prompt") -> Prompt:
    """From a table that lies beside a module."""
    return Prompt(**read_table(module.rpartition(".")[0], f"{name}.toml"))
