"""Teaches the critic what the user's reviewers have said."""

from pathlib import Path

from tgls.config import STARTER, Params
from tgls.method.lessons import read_taught
from tgls.models.training import Run
from tgls.runtime.files import write_json
from tgls.stages.metrics import loss_summary
from tgls.store.starter import critic_digest
from tgls.tasks.choosing import recipe_of


def train_critic(*, pairs: Path, out: Path, params: Params, run: Run) -> dict[str, float]:
    """Only the starter's critic can learn, and only once a rewrite has been refused.

    Good rewrites alone would teach it to pass anything.
    """
    critic, taught = params.guards.critic, read_taught(pairs, recipe_of(params).shown_pair)
    # Later stages watch this folder, and so must see when the critic that it stands for changes.
    start = {"format": "tgls-critic", "version": 1, "from": critic and critic_digest(critic)}
    write_json(out / "critic.json", start)
    if critic != STARTER or not taught.refused or not params.train_critic.epochs:
        return {}
    from tgls.method import learning  # brings in transformers

    verdicts = sum(map(len, [*taught.good.values(), *taught.refused.values()]))
    return {"verdicts": verdicts} | loss_summary(learning.train_critic(taught, out, params, run))
