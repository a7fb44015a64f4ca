"""What a teacher is asked, to paraphrase."""

from collections.abc import Sequence

from tgls.config import Params
from tgls.guards.questions import is_question
from tgls.guards.reading import read
from tgls.search.recipe import distinct_sentences
from tgls.text.prompt import bundled_prompt

PROMPT = bundled_prompt(__name__)


def sources(corpus: Sequence[str], params: Params) -> list[str]:
    return list({shown(source): source for source in distinct_sentences(corpus)}.values())


def shown(source: str) -> str:
    """With a capital and a closing mark. Otherwise half of the replies differ only in those."""
    mark = "?" if is_question(read(source)) else "."
    return source[0].upper() + source[1:] + mark * (source[-1] not in ".?!…")
