"""What the registry's commands share: their workspace, and the table of figures."""

from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path

from tgls.config import Params, load_params
from tgls.ops.workspace.tools import require_pipeline_tools


@contextmanager
def in_workspace(folder: Path, command: str) -> Iterator[tuple[Path, Params]]:
    """Paths in params.yaml start from the workspace, so the command runs there."""
    require_pipeline_tools(command)
    from tgls.ops.workspace.root import find_workspace

    root = find_workspace(folder)
    with chdir(root):
        yield root, load_params(root / "params.yaml")


def print_figures(
    figures: Mapping[str, Mapping[str, float | None]], headings: Mapping[str, str]
) -> None:
    """`headings` names the columns to show, by their keys in each figure."""
    from tgls.evaluation.gate import LABELS

    formats = {
        "meaning_kept": ".1%",
        "changed": ".1%",
        "reworded": ".1%",
        "violations": ".0f",
        "quality": ".2f",
    }
    rows = [["", *headings.values()]]
    for name, values in figures.items():
        cells = (values[key] for key in headings)
        rows.append([LABELS[name], *("-" if c is None else f"{c:{formats[name]}}" for c in cells)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *texts in rows:
        print(label.ljust(widths[0]), *map(str.rjust, texts, widths[1:]), sep="  ")
