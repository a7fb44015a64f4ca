"""The profiles: base.yaml, and for each other profile one file that says what differs.

Comments at the end of a line go into params.yaml, and so does a file's first line, as its title.
"""

from collections.abc import Mapping
from importlib.resources import files
from io import StringIO
from itertools import pairwise
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.representer import RoundTripRepresenter, SafeRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from tgls.config import ObjectiveParams, Params
from tgls.errors import UserError
from tgls.settings import TASKS, Wording

PROFILES = ("quick", "cpu", "small", "paper", "gpu")
LEGEND = "# docs/parameters.md has these keys and the others. null means all of them, or no limit."

_FORMALITY = {"data": {"formal": "data/formal.txt", "rules": None}, "evaluate": {"alpha": 1.0}}
_CLOSE = {"wording": "close", "gate": {"min_reworded": 0.0}}
_NOT_THE_PAPERS = ("teacher", "objective", "train_ce.rehearsal", "guards.threshold")


def load_profile(name: str, task: str = "paraphrase", wording: Wording | None = None) -> Params:
    return Params.model_validate(yaml.safe_load(profile_text(name, task, wording)))


def profile_text(
    name: str,
    task: str = "paraphrase",
    wording: Wording | None = None,
    values: Mapping[str, Mapping[str, str | None]] | None = None,
) -> str:
    """A profile as a params.yaml, with its comments. A user's own task starts in close wording.

    `values` go into their sections in quotes, since a column may be called `no` or `1e3`.
    """
    if name not in PROFILES:
        raise UserError(f'There is no profile "{name}".\nChoose one of {", ".join(PROFILES)}.')
    if name == "paper" and wording == "free":
        raise UserError("The paper profile has no free wording.\nLeave out --wording free.")
    own = "paper-formality" if (name, task) == ("paper", "formality") else name
    base, overlay = _read("base"), _read("base" if name == "cpu" else own)
    settings = _parse(base)
    _merge(settings, _parse(overlay))
    _merge(settings, {"task": task} | (_FORMALITY if task == "formality" else {}))
    if wording == "close" or (wording is None and task not in TASKS):
        _merge(settings, _CLOSE)
    if task == "formality":  # Its exponent takes the place of the one that it ignores.
        del settings["objective"]["rewording"]
        settings["objective"].insert(2, "formality", ObjectiveParams().formality)
    for path in _NOT_THE_PAPERS if name == "paper" else ():
        section, _, key = path.rpartition(".")
        del (settings[section] if section else settings)[key]
    for section, given in (values or {}).items():
        for key, value in given.items():
            settings[section][key] = value and DoubleQuotedScalarString(value)
    return f"{overlay.splitlines()[0]}\n{LEGEND}\n{_format(settings)}"


def _read(name: str) -> str:
    return (files(__name__) / f"{name}.yaml").read_text(encoding="utf-8")


def _parse(text: str) -> CommentedMap:
    """Reads a file without its blank lines and whole-line comments, which belong to no key."""
    lines = [line for line in text.splitlines() if line.partition("#")[0].strip()]
    return YAML().load("\n".join(lines) + "\n")


def _merge(settings: CommentedMap, overlay: Mapping[str, Any]) -> None:
    """Writes the overlay's values and comments into `settings`, whose order of keys stays."""
    for key, value in overlay.items():
        if isinstance(value, Mapping) and isinstance(settings.get(key), CommentedMap):
            _merge(settings[key], value)
        else:
            settings[key] = value
        if isinstance(overlay, CommentedMap) and key in overlay.ca.items:
            settings.ca.items[key] = overlay.ca.items[key]


def _format(settings: CommentedMap) -> str:
    """With a blank line around each section."""
    for (_, before), (key, value) in pairwise(settings.items()):
        if isinstance(before, CommentedMap) or isinstance(value, CommentedMap):
            settings.yaml_set_comment_before_after_key(key, before="\n")
    return dump_with_comments(settings)


def dump_with_comments(settings: Mapping[str, Any]) -> str:
    writer, text = YAML(), StringIO()
    writer.width = 100
    writer.indent(sequence=4, offset=2)
    writer.Representer = _Representer
    writer.dump(settings, text)
    return text.getvalue()


class _Representer(RoundTripRepresenter):
    """Keeps our way of writing `null` from other users of the library, such as DVC."""


_Representer.add_representer(type(None), SafeRepresenter.represent_none)
