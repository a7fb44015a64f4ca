"""The profiles, each made of base.yaml and the overlays that say what differs.

A profile takes the first line of its last file as its title. Comments at the end of a line go into
params.yaml, and comments on a line of their own do not. The value `omitted` leaves a key out,
whatever a later overlay says.
"""

from importlib.resources import files
from io import StringIO
from itertools import pairwise

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.representer import RoundTripRepresenter, SafeRepresenter

from tgls.config import TASKS, Params, Wording, built_in
from tgls.errors import UserError

PROFILES = ("quick", "cpu", "paper", "gpu")
FREE = {  # the overlays of each profile that has free wording
    ("paraphrase", "quick"): ["small", "quick", "free-quick"],
    ("paraphrase", "cpu"): [],
    ("paraphrase", "gpu"): ["gpu", "free-gpu"],
    ("formality", "cpu"): ["small", "free-formality"],
    ("formality", "gpu"): ["small", "free-gpu", "free-formality", "free-formality-gpu"],
}
SMALL = 2000  # sentences. Fewer seldom hold enough paraphrases to learn from.
OMITTED = "omitted"
LEGEND = "# docs/parameters.md describes each key. null means all of them, or no limit."


def load_profile(
    name: str, task: str = "paraphrase", wording: Wording | None = None, *, small: bool = False
) -> Params:
    """The settings of a profile."""
    return Params.model_validate(yaml.safe_load(profile_text(name, task, wording, small=small)))


def profile_text(
    name: str, task: str = "paraphrase", wording: Wording | None = None, *, small: bool = False
) -> str:
    """A profile as a complete params.yaml, with its comments. `small` says that the corpus is."""
    paths = (files(__name__) / f"{layer}.yaml" for layer in _layers(name, task, wording, small))
    texts = [path.read_text(encoding="utf-8") for path in paths if path.is_file()]
    settings, *overlays = map(_parse, texts)
    for overlay in overlays:
        _merge(settings, overlay)
    _drop_omitted(settings)
    title = texts[-1].splitlines()[0]
    return f"{title}\n{LEGEND}\n{_format(settings)}"


def _layers(name: str, task: str, wording: Wording | None, small: bool) -> list[str]:
    """The files that may make up a profile, from the base to the most particular.

    A built-in task is free where it can be. A user's own task starts from its close profiles.
    """
    if name not in PROFILES:
        raise UserError(f'There is no profile "{name}".\nChoose one of {", ".join(PROFILES)}.')
    family = built_in(task)
    free = FREE.get((family, name))
    if wording == "free" and free is None:
        raise UserError(
            f"The {name} profile of the {family} task has no free wording.\n"
            "Leave out --wording free."
        )
    if free is not None and (wording == "free" or (wording is None and task in TASKS)):
        return ["base", *(free or ["small"] * small)]
    return ["base", "close", f"close-{family}", name, f"close-{family}-{name}"]


def _parse(text: str) -> CommentedMap:
    """Reads a file without its blank lines and whole-line comments, which belong to no key."""
    lines = [line for line in text.splitlines() if line.partition("#")[0].strip()]
    return YAML().load("\n".join(lines) + "\n")


def _merge(settings: CommentedMap, overlay: CommentedMap) -> None:
    """Writes the overlay's values and comments into `settings`, whose order of keys stays.

    An empty section replaces the old one.
    """
    for key, value in overlay.items():
        if value and all(isinstance(one, CommentedMap) for one in (value, settings.get(key))):
            _merge(settings[key], value)
        elif settings.get(key) != OMITTED:
            settings[key] = value
            settings.ca.items.pop(key, None)  # It explained the old value.
        if key in overlay.ca.items:
            settings.ca.items[key] = overlay.ca.items[key]


def _drop_omitted(settings: CommentedMap) -> None:
    for key, value in list(settings.items()):
        if value == OMITTED:
            del settings[key]
        elif isinstance(value, CommentedMap):
            _drop_omitted(value)


def _format(settings: CommentedMap) -> str:
    """Writes YAML with a blank line around each section, and with `null` spelled out."""
    for (_, before), (key, value) in pairwise(settings.items()):
        if isinstance(before, CommentedMap) or isinstance(value, CommentedMap):
            settings.yaml_set_comment_before_after_key(key, before="\n")
    writer, text = YAML(), StringIO()
    writer.width = 100
    writer.Representer = _Representer
    writer.dump(settings, text)
    return text.getvalue()


class _Representer(RoundTripRepresenter):
    """Keeps our way of writing `null` from other users of the library, such as DVC."""


_Representer.add_representer(type(None), SafeRepresenter.represent_none)
