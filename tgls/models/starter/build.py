"""Builds the starter's generator and critic once, from the hub's models and our adapters."""

import json
from functools import partial
from pathlib import Path

from tgls.errors import UserError
from tgls.models.starter.settings import HUB_MODELS, Part, adapter
from tgls.runtime.cache import made_once
from tgls.runtime.environment import cache_root
from tgls.runtime.extras import require_build
from tgls.runtime.files import digest, file_digest, write_json
from tgls.runtime.progress import note

EXPORT_VERSION = 4  # Raise it when the same adapter would be exported differently.
CHECKSUMS = "checksums.json"


def build_name(part: Part) -> str:
    """Changes with everything that the built files depend on. It builds nothing."""
    return f"{part}-{digest([HUB_MODELS[part].revision, EXPORT_VERSION], [adapter(part)])}"


def built(part: Part) -> Path:
    """The folder that `Seq2Seq` or `Critic` loads. Only its first use needs torch."""
    folder = made_once(cache_root() / "starter" / build_name(part), partial(_build, part))
    try:
        is_whole = json.loads((folder / CHECKSUMS).read_bytes()) == _checksums(folder)
    except (OSError, ValueError):
        is_whole = False
    if not is_whole:
        raise UserError(
            f"The starter's {part} is damaged.\nDelete {folder.parent}, and it is built again."
        )
    return folder


def export(part: Part, base: Path, learned: Path | None, out: Path) -> None:
    """Writes the network in `base`, with the adapter `learned`, in the form that is served."""
    import torch

    from tgls.models.critic_export import export_critic
    from tgls.models.export import export_generator
    from tgls.models.networks import opening
    from tgls.models.starter.networks import load_adapted
    from tgls.models.tokenizer import TOKENIZER

    with opening(base):
        model = load_adapted(part, base, torch.float32, torch.device("cpu"))
    if learned:
        model.load(learned)
    note(f"{part}: converting to int8")
    write = export_generator if part == "generator" else export_critic
    write(model.merged(), base / TOKENIZER, out)


def _build(part: Part, out: Path) -> None:
    elsewhere = "Or write it to a folder on a machine that has it, with `tgls upgrade`."
    require_build("Building the starter", elsewhere)
    from tgls.models.pretrained import locate

    note(f"Building the starter's {part} from {HUB_MODELS[part].name}. This is done once.")
    export(part, locate(HUB_MODELS[part]), adapter(part), out)
    write_json(out / CHECKSUMS, _checksums(out))


def _checksums(folder: Path) -> dict[str, str]:
    return {path.name: file_digest(path) for path in folder.iterdir() if path.name != CHECKSUMS}
