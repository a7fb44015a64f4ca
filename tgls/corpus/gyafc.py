"""The layout in which GYAFC (Rao and Tetreault, 2018) comes to those who hold its licence."""

from pathlib import Path

from tgls.errors import UserError


def find_roles(path: Path) -> dict[str, Path] | None:
    """The corpus, formal corpus and references in a domain's folder. None for any other path."""
    domains = [folder for folder in (path, *sorted(path.glob("*/"))) if _is_domain(folder)]
    if not domains:
        return None
    if len(domains) > 1:
        raise UserError(
            f"{path} holds several GYAFC domains ({', '.join(d.name for d in domains)}).\n"
            f"Name one, such as {domains[-1]}."
        )
    train, tune = domains[0] / "train", domains[0] / "tune"
    roles = {"corpus": train / "informal", "formal": train / "formal"}
    return roles | ({"references": tune} if reference_files(tune) else {})


def reference_files(path: Path) -> list[Path]:
    """The formal rewrites of a folder such as tune, or of its `informal` file, if it has any."""
    folder = path.parent if path.name == "informal" and path.is_file() else path
    return sorted(folder.glob("formal.ref[0-9]")) if (folder / "informal").is_file() else []


def is_part(folder: Path) -> bool:
    """Whether this is the train, tune or test folder of a domain."""
    has_both = (folder / "informal").is_file() and (folder / "formal").is_file()
    return has_both or bool(reference_files(folder))


def _is_domain(folder: Path) -> bool:
    return all((folder / "train" / name).is_file() for name in ("informal", "formal"))
