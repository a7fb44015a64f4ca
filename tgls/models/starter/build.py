"""Builds the starter's generator and critic once, from the hub's models and our adapters."""

from functools import partial
from pathlib import Path

from tgls.models.starter.settings import ADAPTERS, HUB_MODELS, Part
from tgls.runtime.cache import cache_root, made_once
from tgls.runtime.files import digest
from tgls.runtime.progress import note

EXPORT_VERSION = 1  # Raise it when the same adapter would be exported differently.


def built(part: Part) -> Path:
    """The folder that `Seq2Seq` or `Critic` loads. Only its first use needs torch."""
    adapter = ADAPTERS / f"{part}.safetensors"
    key = digest([HUB_MODELS[part].revision, EXPORT_VERSION], [adapter])
    return made_once(cache_root() / "starter" / f"{part}-{key}", partial(build, part, adapter))


def build(part: Part, adapter: Path, out: Path) -> None:
    note(f"Building the starter's {part} from {HUB_MODELS[part].name}. This is done once.")
    import torch

    from tgls.models.export import export_critic, export_generator
    from tgls.models.pretrained import locate
    from tgls.models.starter.networks import load_adapted
    from tgls.models.tokenizer import TOKENIZER

    folder = locate(HUB_MODELS[part])
    note(f"{part}: adding the adapter")
    model = load_adapted(part, folder, torch.float32, torch.device("cpu"))
    model.load(adapter)
    note(f"{part}: converting to int8")
    export = export_generator if part == "generator" else export_critic
    export(model.merged(), folder / TOKENIZER, out)
