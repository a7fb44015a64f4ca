"""The settings that rewriting needs, which params.yaml and a model's tgls.json share."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

STARTER = "starter"
TASKS = {
    "paraphrase": "Paraphrase: says the same thing in other words",
    "formality": "Formality: says the same thing in formal English",
}


def built_in(task: str) -> str:
    """A user's own task, which is named as module:object, adds to paraphrasing."""
    return task if task in TASKS else "paraphrase"


Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
Term = Annotated[str, Field(pattern=r"\S")]
_REFERENCE = r"[A-Za-z_][\w.]*:[A-Za-z_]\w*"
Reference = Annotated[str, Field(pattern=f"^{_REFERENCE}$")]  # module:object
TaskName = Annotated[str, Field(pattern=f"^({'|'.join(TASKS)}|{_REFERENCE})$")]
Precision = Literal["fp32", "bf16", "int8"]
Wording = Literal["close", "free"]
GuardName = Literal[
    "spans", "quotations", "numbers", "names", "negation", "question", "terms", "content"
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Pretrained(Section):
    """A Hugging Face model at a revision, or a local folder (with no revision)."""

    name: str
    revision: str | None

    @model_validator(mode="after")
    def _is_pinned(self) -> Self:
        if not self.revision and not Path(self.name).is_dir():
            raise ValueError(f'"{self.name}" is not a folder, so it needs a revision')
        return self


class GuardsParams(Section):
    rules: tuple[GuardName, ...] = get_args(GuardName)
    protected_terms: tuple[Term, ...] = ()
    denied_terms: tuple[Term, ...] = ()
    critic: str | None = STARTER  # or a folder
    threshold: Share | None = None  # None is the starter's

    @model_validator(mode="after")
    def _terms_are_enforced(self) -> Self:
        if (self.protected_terms or self.denied_terms) and "terms" not in self.rules:
            raise ValueError("protected_terms and denied_terms need `terms` among the rules")
        return self


class PluginParams(Section):
    scorers: tuple[Reference, ...] = ()
    edits: dict[Reference, Weight] = {}
    guards: tuple[Reference, ...] = ()


def describe(error: ValidationError) -> str:
    """A line for each fault, led by its key."""
    plain = {"extra_forbidden": "unknown key", "missing": "missing key"}
    return "\n".join(
        f"  {'.'.join(map(str, fault['loc'])) or 'top level'}: "
        + plain.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()
    )
