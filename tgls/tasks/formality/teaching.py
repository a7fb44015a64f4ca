"""What a teacher is asked, to make text formal. It gets sentences that the rules have tidied."""

from collections.abc import Sequence

from tgls.config import Params
from tgls.tasks.formality.guarding import plain_recipe
from tgls.text.prompt import bundled_prompt

PROMPT = bundled_prompt(__name__)


def sources(corpus: Sequence[str], params: Params) -> list[str]:
    return plain_recipe(params).sources(corpus)


def shown(source: str) -> str:
    return source
