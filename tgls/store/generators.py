"""A trained generator's or critic's folder has its adapter, and apart from it what is served."""

from functools import partial
from pathlib import Path

from tgls.config import Params
from tgls.models.starter import build
from tgls.plugins import load_plugins
from tgls.runtime.cache import made_once
from tgls.runtime.environment import cache_root
from tgls.runtime.files import digest
from tgls.store.starter import critic_folder

ADAPTER, SERVING = "adapter.safetensors", "serving"


def first_generator(params: Params) -> Path:
    """The generator that stage 1 searches with, as it is served."""
    if (model := params.models.generator) is None:
        return build.built("generator")
    from tgls.models.pretrained import locate

    base = locate(model)
    key = digest([model.revision, build.EXPORT_VERSION], [] if model.revision else [base])
    folder = cache_root() / "starter" / f"generator-{key}"
    return made_once(folder, partial(build.export, "generator", base, None))


def chosen_critic(trained: Path | None, params: Params) -> Path | None:
    """The one that `train_critic` left in `trained`, or else the one that `guards.critic` names."""
    if not params.guards.critic or load_plugins(params.task, params.plugins).changes_meaning:
        return None
    if trained and (trained / SERVING).is_dir():
        return trained / SERVING
    return critic_folder(params.guards.critic)
