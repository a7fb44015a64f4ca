"""Has a teacher give verdicts on the starter's leading beams."""

import json
from collections.abc import Iterator, Mapping, Sequence

from tgls.config import Params
from tgls.guards.critic import CriticGuard
from tgls.models.critic import Critic
from tgls.models.seq2seq import Seq2Seq
from tgls.models.starter.settings import LIKELIHOOD
from tgls.results import Result
from tgls.settings import STARTER
from tgls.store.forgotten import Forgotten
from tgls.store.generators import first_generator
from tgls.store.proposals import Ledger, with_verdict
from tgls.store.starter import attempts_of, critic_folder
from tgls.tasks.choosing import recipe_of
from tgls.text.limits import MAX_REWRITES
from tgls.text.prompt import Reply, Teacher
from tgls.writing.writer import Writer


class BeamReader:
    """A sentence's nth reply is its nth best beam, with the teacher's verdict on it."""

    def __init__(
        self, teacher: Teacher, ledger: Ledger, forgotten: Forgotten, params: Params
    ) -> None:
        self._teacher, self._ledger, self._forgotten = teacher, ledger, forgotten
        self._critic = Critic(critic_folder(STARTER))
        self._writer = Writer(
            Seq2Seq(first_generator(params), "cpu", "int8"),
            attempts_of(params.task)[params.wording],
            CriticGuard(None, 0),
            LIKELIHOOD,
            recipe_of(params),
            slight_changes=False,
        )

    def replies(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        beams, lacking = {}, []
        for result in self._writer.write(list(wanted), MAX_REWRITES, self._writer.recipe.guards()):
            source = result.source
            texts = [text for text in self._ranked(result) if not self._forgotten.holds(text)]
            for number in wanted[source]:
                if number < len(texts):
                    pair = {"source": source, "rewrite": texts[number]}
                    beams[json.dumps(pair, ensure_ascii=False)] = source, number, texts[number]
                else:
                    lacking.append(Reply(source, number, ""))
        self._ledger.add(lacking, seconds=0)  # They are no failure of the teacher's.
        for asked, _, answer in self._teacher.replies(dict.fromkeys(beams, (0,))):
            source, number, text = beams[asked]
            yield Reply(source, number, with_verdict(text, answer))

    def _ranked(self, result: Result) -> list[str]:
        """The critic's favourites come first, since its mistakes there matter most."""
        logits = self._critic.logits([(result.source, one.text) for one in result.rewrites])
        scores = {r.text: r.score + logit for r, logit in zip(result.rewrites, logits, strict=True)}
        return sorted(scores, key=scores.__getitem__, reverse=True)
