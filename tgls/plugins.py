"""A user's own tasks, scorers, edits and guards, which params.yaml names as module:object."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from tgls.errors import UserError

if TYPE_CHECKING:
    from tgls.guards import Guard
    from tgls.method.edits import Edit
    from tgls.method.objective import Scorer
    from tgls.settings import PluginParams

_NEEDS = {"scorer": ["log_scores"], "edit": ["propose"], "guard": ["allows", "name"]}


@dataclass(frozen=True, kw_only=True)
class Task:
    """What a task adds to paraphrasing. Each edit comes with how often it is drawn.

    A task that `changes_meaning` by design, as a summary does, has no critic.
    """

    scorers: Sequence["Scorer"] = ()
    edits: Sequence[tuple["Edit", float]] = ()
    guards: Sequence["Guard"] = ()
    changes_meaning: bool = False


def look_in(folder: Path) -> None:
    """Makes the folder's modules importable, without letting them hide an installed one."""
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def references(task: str, params: "PluginParams") -> list[str]:
    return [*[task] * (":" in task), *params.scorers, *params.edits, *params.guards]


def load_plugins(task: str, params: "PluginParams") -> Task:
    """The parts of the user's task, if it is theirs, and then the single plug-ins."""
    from tgls.settings import GuardName  # `import tgls` does not wait for pydantic.

    own = _load(task) if ":" in task else Task()
    if not isinstance(own, Task):
        raise UserError(f"{task} is not a tgls.Task.\nName an object made with tgls.Task(...).")
    if not all(isinstance(edit, tuple) and len(edit) == 2 for edit in own.edits):
        raise UserError(f"The edits of {task} lack their weights.\nGive each as (edit, weight).")
    found = Task(
        scorers=[*own.scorers, *map(_load, params.scorers)],
        edits=[*own.edits, *((_load(name), weight) for name, weight in params.edits.items())],
        guards=[*own.guards, *map(_load, params.guards)],
        changes_meaning=own.changes_meaning,
    )
    parts = {"scorer": found.scorers, "edit": [e for e, _ in found.edits], "guard": found.guards}
    for kind, objects in parts.items():
        for part in objects:
            _check(kind, part)
    for guard in found.guards:
        if guard.name in (*get_args(GuardName), "critic", "feedback"):
            raise UserError(f'A built-in guard is named "{guard.name}" too.\nRename yours.')
    return found


def _load(reference: str) -> Any:
    module, _, name = reference.partition(":")
    try:
        return getattr(import_module(module), name)
    except ImportError as error:
        raise UserError(
            f"The plug-in {reference} cannot be imported ({error}).\n"
            "Install it, run the command in its folder, or add that folder to PYTHONPATH."
        ) from None
    except SyntaxError as error:
        raise UserError(
            f"The plug-in {reference} is not valid Python: {error.msg}.\n"
            f"Mend line {error.lineno} of {error.filename}."
        ) from None
    except AttributeError as error:
        raise UserError(f"The plug-in {reference} is missing ({error}).\nCheck its name.") from None


def _check(kind: str, part: object) -> None:
    if isinstance(part, type):
        raise UserError(f"The {kind} {part.__name__} is a class.\nName an instance of it.")
    if missing := [need for need in _NEEDS[kind] if not hasattr(part, need)]:
        raise UserError(
            f"The {kind} {type(part).__name__} has no `{missing[0]}`.\n"
            "docs/plugins.md says what each kind needs."
        )
