"""Teaches the critic what the user's reviewers and a teacher have said."""

from collections.abc import Iterable
from pathlib import Path

from tgls.config import Params
from tgls.method.lessons import Taught, read_taught
from tgls.models.training import Run
from tgls.runtime.files import write_json
from tgls.runtime.progress import note
from tgls.settings import STARTER
from tgls.stages.metrics import loss_summary
from tgls.store.proposals import read_teachers_verdicts
from tgls.store.starter import critic_digest
from tgls.tasks.choosing import recipe_of
from tgls.text.feedback import Feedback, Verdict


def train_critic(
    *, pairs: Path, verdicts: Path, out: Path, params: Params, run: Run
) -> dict[str, float]:
    """Only the starter's critic can learn, and only once a rewrite has been refused.

    Good rewrites alone would teach it to pass anything.
    """
    critic, taught = params.guards.critic, read_taught(pairs, recipe_of(params).shown_pair)
    if params.has_verdicts:
        _add_unreviewed(taught, read_teachers_verdicts(verdicts))
    # Later stages watch this folder, and so must see when the critic that it stands for changes.
    start = {"format": "tgls-critic", "version": 1, "from": critic and critic_digest(critic)}
    write_json(out / "critic.json", start)
    if params.has_verdicts and not taught.refused:
        note("warning: no verdict is bad, so the critic learns nothing. Name a stricter teacher.")
    if critic != STARTER or not taught.refused or not params.train_critic.epochs:
        return {}
    from tgls.method import learning  # brings in transformers

    count = sum(map(len, [*taught.good.values(), *taught.refused.values()]))
    return {"verdicts": count} | loss_summary(learning.train_critic(taught, out, params, run))


def _add_unreviewed(taught: Taught, verdicts: Iterable[Verdict]) -> None:
    """The user outranks the teacher on a pair. It is matched as a ban is, whatever its case."""
    good = [Verdict(source, text, False) for source, own in taught.good.items() for text in own]
    reviewed = Feedback.of(good).with_bans(taught.bans.bans)
    for source, text, is_good, _ in verdicts:
        if not reviewed.is_bad(source, text):
            (taught.good if is_good else taught.refused).setdefault(source, []).append(text)
