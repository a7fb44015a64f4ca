"""The bodies of requests and replies."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tgls.results import Rewrite
from tgls.serving import limits
from tgls.settings import Wording

Term = Annotated[str, Field(pattern=r"\S", max_length=limits.MAX_TERM_CHARACTERS)]
AliasState = Literal["current", "unreachable", "refused"]


class RewriteRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    texts: list[str] = Field(
        max_length=limits.MAX_TEXTS,
        description=f"Sentences or paragraphs, {limits.MAX_CHARACTERS:,} characters in all.",
        examples=[["How do I reset my password?"]],
    )
    n: int = Field(default=1, ge=1, le=limits.MAX_N, description="The most rewrites of each text.")
    protect: list[Term] = Field(
        default=[], max_length=limits.MAX_TERMS, description="Terms that must stay as they are."
    )
    wording: Wording | None = Field(
        default=None, description="close holds a free model to the texts' own content words."
    )

    @model_validator(mode="after")
    def _is_within_limit(self) -> Self:
        if (total := sum(map(len, self.texts))) > limits.MAX_CHARACTERS:
            raise ValueError(
                f"the texts have {total:,} characters, and the limit is {limits.MAX_CHARACTERS:,}"
            )
        return self


class Versions(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    model_version: str = Field(description="The id of the model's content.")
    model_address: str | None = Field(description="models:/name/3, or null for a folder.")
    tgls_version: str = Field(description="The release of the package.")


class TextResult(BaseModel):
    source: str
    text: str = Field(description="The best rewrite, or the source when there is none.")
    status: Literal["rewritten", "unchanged"]
    reason: str | None = Field(description="Why the source, or a sentence of it, was kept.")
    refused_by: str | None = Field(description="The check that refused its best candidate.")
    rewrites: list[Rewrite] = Field(description="Best first.")


class RewriteReply(Versions):
    results: list[TextResult] = Field(description="One for each text, in order.")


class FeedbackState(BaseModel):
    state: Literal["current", "faulty", "unreadable"]
    faulty_lines: list[int] = Field(description="The other rows are applied.")


class Health(Versions):
    status: Literal["ok"]
    alias: AliasState | None = Field(description="How the last look at the alias went, if any.")
    feedback: FeedbackState | None = Field(description="How the last reading of its file went.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the remedy.")
