"""Builds the starter's generator and critic once, from the hub's models and our adapters."""

import json
from functools import partial
from pathlib import Path

from tgls.errors import UserError
from tgls.models.starter.settings import ADAPTERS, HUB_MODELS, Part
from tgls.runtime.cache import cache_root, made_once
from tgls.runtime.files import digest, file_digest, write_json
from tgls.runtime.progress import note

EXPORT_VERSION = 2  # Raise it when the same adapter would be exported differently.
CHECKSUMS = "checksums.json"


def build_name(part: Part) -> str:
    """Changes with everything that the built files depend on. It builds nothing."""
    return f"{part}-{digest([HUB_MODELS[part].revision, EXPORT_VERSION], [_adapter(part)])}"


def built(part: Part) -> Path:
    """The folder that `Seq2Seq` or `Critic` loads. Only its first use needs torch."""
    folder = cache_root() / "starter" / build_name(part)
    made_once(folder, partial(build, part, _adapter(part)))
    try:
        is_whole = json.loads((folder / CHECKSUMS).read_bytes()) == _checksums(folder)
    except (OSError, ValueError):
        is_whole = False
    if not is_whole:
        raise UserError(
            f"The starter's {part} is damaged.\nDelete {folder.parent}, and it is built again."
        )
    return folder


def build(part: Part, adapter: Path, out: Path) -> None:
    from tgls.models.pretrained import locate

    note(f"Building the starter's {part} from {HUB_MODELS[part].name}. This is done once.")
    folder = locate(HUB_MODELS[part])  # Before the slow imports, since it may fail.
    note(f"{part}: adding the adapter")
    import torch

    from tgls.models.export import export_critic, export_generator
    from tgls.models.networks.files import opening
    from tgls.models.starter.networks import load_adapted
    from tgls.models.tokenizer import TOKENIZER

    with opening(folder):
        model = load_adapted(part, folder, torch.float32, torch.device("cpu"))
    model.load(adapter)
    note(f"{part}: converting to int8")
    export = export_generator if part == "generator" else export_critic
    export(model.merged(), folder / TOKENIZER, out)
    write_json(out / CHECKSUMS, _checksums(out))


def _adapter(part: Part) -> Path:
    return ADAPTERS / f"{part}.safetensors"


def _checksums(folder: Path) -> dict[str, str]:
    return {path.name: file_digest(path) for path in folder.iterdir() if path.name != CHECKSUMS}
