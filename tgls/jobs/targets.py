"""The classifier, router or agent under test: something that gives a label for each text."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tgls.errors import UserError
from tgls.runtime.progress import in_batches

TEXTS_AT_ONCE = 64

_FUNCTION = re.compile(r"[\w.]+:[\w.]+")
_CONTRACT = "It must take a list of texts, and return a label for each, such as a name or a number."
_SIGNATURE = (
    "MLflow gives it the texts as its signature asks, often as a data frame. If it needs another "
    "form, call it from a function, and give that as module:function."
)
_ANY_FAILURE = (Exception, SystemExit)  # The user's code may even exit, and with 0.


@dataclass(frozen=True)
class Target:
    name: str
    predict: Callable[[list[str]], Any]
    remedy: str = _CONTRACT

    def answers(self, texts: Iterable[str]) -> dict[str, str]:
        """The label of each distinct text, as text."""
        distinct, labels = list(dict.fromkeys(texts)), list[str]()
        for batch in in_batches("predict", distinct, TEXTS_AT_ONCE, "texts"):
            labels += self._labels(batch)
        return dict(zip(distinct, labels, strict=True))

    def _labels(self, texts: Sequence[str]) -> list[str]:
        try:
            given = _plain(self.predict(list(texts)))
        except _ANY_FAILURE as error:
            raise UserError(
                f"{self.name} failed ({type(error).__name__}: {error}).\n{self.remedy}"
            ) from error
        if not isinstance(given, list) or len(given) != len(texts):
            what = f"{len(given)} answers" if isinstance(given, list) else type(given).__name__
            raise UserError(f"{self.name} returned {what} for {len(texts)} texts.\n{self.remedy}")
        return list(map(self._label, given))

    def _label(self, answer: object) -> str:
        """A set of labels is one answer, and so is a record with a `label`."""
        match answer := _plain(answer):
            case float() if not answer.is_integer():
                raise UserError(f"{self.name} returned the score {answer}.\n{_CONTRACT}")
            case {"label": label}:
                return self._label(label)
            case Mapping() if len(answer) == 1:
                return self._label(*answer.values())
            case Mapping():
                return json.dumps({str(k): self._label(v) for k, v in sorted(answer.items())})
            case set() | frozenset():
                return ", ".join(sorted(map(self._label, answer)))
            case list():
                return ", ".join(map(self._label, answer))
        if type(answer).__repr__ is object.__repr__:  # It would differ for each text.
            raise UserError(f"{self.name} returned a {type(answer).__name__}.\n{_CONTRACT}")
        return str(answer)


def load_target(name: str) -> Target:
    """`name` is module:function, or the address or the folder of an MLflow model."""
    if ":/" in name or Path(name, "MLmodel").is_file():
        from tgls.ops.mlflow_models import load_predict  # Only this needs MLflow.

        return Target(name, load_predict(name), f"{_CONTRACT} {_SIGNATURE}")
    if not _FUNCTION.fullmatch(name):
        raise UserError(
            f'"{name}" is neither a function nor an MLflow model.\n'
            "Give --predict module:function, models:/NAME@ALIAS or an MLflow model's folder."
        )
    try:
        return Target(name, resolve_name(name))
    except _ANY_FAILURE as error:
        raise UserError(
            f"{name} cannot be imported ({type(error).__name__}: {error}).\nCheck its name and "
            "its code. Install it, run the command in its folder, or add that to PYTHONPATH."
        ) from None


def _plain(value: Any) -> Any:
    """Turns a data frame, an array, a tuple or a generator into a list."""
    if hasattr(value, "columns"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    is_sequence = isinstance(value, Iterable) and not isinstance(
        value, str | bytes | Mapping | set | frozenset
    )
    return list(value) if is_sequence else value
