"""Traces a registered version back to its commit, data, settings and history."""

import shlex
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from tgls.ops.registry.history import read_history
from tgls.ops.registry.origin import read_origin
from tgls.ops.registry.versions import (
    PARAMS_FILE,
    TASK,
    Lost,
    Version,
    open_registry,
    parse_address,
)
from tgls.ops.workspace.graph import open_repo
from tgls.runtime.safe_yaml import safe_load
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import FORGOTTEN


def audit(root: Path, address: str) -> dict[str, Any]:
    name, which = parse_address(address)
    with open_registry(root, name) as registry, tempfile.TemporaryDirectory() as folder:
        version, history = registry.get(which), read_history(registry)
        params = b""
        with suppress(Lost):  # Its commit has them too.
            side_folder = registry.side_folder(version)
            params = registry.side_file(side_folder, PARAMS_FILE, Path(folder)).read_bytes()
        aliases = sorted(alias for alias, n in registry.aliases().items() if n == version.number)
        is_barred = bool(registry.bar(version, read_forgotten(root / FORGOTTEN)))
    origin, completed = read_origin(version), history.completed()
    return {
        "address": version.address,
        "model_id": version.model_id,
        "task": version.tags.get(TASK),
        "aliases": aliases,
        "barred": is_barred,
        "withdrawn": history.withdrawal(version.model_id) is not None,
        "run_id": version.run_id,
        "source": version.source,
        "commit": origin.commit,
        "uncommitted": list(origin.uncommitted),
        "hashes": origin.hashes,
        "sentences": origin.sentences,
        "params": safe_load(params) or {},
        "history": [
            event.model_dump(mode="json") | {"completed": any(event is e for e in completed)}
            for event in history.events
            if version.number == event.subject
            or (event.action != "held" and version.number in (event.before, event.after))
        ],
        "restore": _restoring(root, version, origin.commit) if origin.commit else [],
    }


def _restoring(root: Path, version: Version, commit: str) -> list[str]:
    """Commands that fill a new folder, and leave the workspace's own files as they are."""
    folder = f"{version.name}-{version.number}"
    with open_repo(root) as repo:
        cache, remote = repo.cache.local_cache_dir, repo.config["core"].get("remote")
        url = repo.config["remote"].get(remote, {}).get("url")
    commands = [
        ["git", "clone", "--quiet", "--no-checkout", str(root), folder],
        ["cd", folder],
        ["git", "checkout", "--quiet", "--detach", commit],
    ]
    if remote:
        # The remote may be newer than the commit, and its keys are never committed.
        for name in ("config", "config.local"):
            if (root / ".dvc" / name).exists():
                commands.append(["cp", str(root / ".dvc" / name), ".dvc/"])
        if url and "://" not in url:  # It may be stored as a relative path.
            commands.append(["dvc", "remote", "modify", "--local", remote, "url", url])
    commands += [
        ["dvc", "cache", "dir", "--local", cache],
        ["dvc", "pull" if remote else "checkout"],
    ]
    return list(map(shlex.join, commands))
