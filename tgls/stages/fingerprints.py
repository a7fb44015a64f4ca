"""What a stage's result depends on besides its files: its code, and its settings.

The `code` stage writes these for DVC to watch. So a key that params.yaml leaves out counts too.
"""

from tgls.config import Params
from tgls.models.starter.build import build_name
from tgls.models.starter.examples import EXAMPLES
from tgls.plugins import references
from tgls.runtime.files import digest
from tgls.runtime.fingerprint import code_fingerprint, plugin_fingerprint
from tgls.settings import STARTER
from tgls.stages import algorithm
from tgls.stages.algorithm import STAGES
from tgls.store.starter import critic_digest


def stage_fingerprint(stage: str, params: Params) -> str:
    return f"{code_mark(stage, params)}+{settings_mark(stage, params)}"


def settings_mark(stage: str, params: Params) -> str:
    return digest(params.subset(STAGES[stage].settings))


def code_mark(stage: str, params: Params) -> str:
    """Covers the table, the stage's code, and what it uses of the plug-ins and the starter."""
    entry, critic = STAGES[stage], params.guards.critic
    marks = [code_fingerprint([entry.function.partition(":")[0], algorithm.__name__])]
    if "plugins" in entry.settings:
        marks.append(plugin_fingerprint(references(params.task, params.plugins)))
    if "guards.critic" in entry.settings and critic:
        marks += [critic_digest(critic), digest(None, [EXAMPLES] * (critic == STARTER))]
    if "models.generator" in entry.settings and not params.paper:
        marks += [build_name("generator"), digest(None, [EXAMPLES] * stage.startswith("train_"))]
    return digest(marks)
