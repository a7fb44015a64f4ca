"""The choices of one retraining. None of them changes what a stage computes from its inputs."""

from typing import Annotated

from pydantic import Field

from tgls.config import Section


class Options(Section):
    """The flow's options. Prefect shows a form for this model, and checks what is typed there."""

    refresh_snapshot: bool = False
    accept_data: bool = False
    promote: bool = True
    from_clone: bool = False  # The workspace will be deleted, so its commit is pushed.
    workers: Annotated[int, Field(ge=1)] | None = None
    scheduler: str | None = None
    gpu_slots: Annotated[int, Field(ge=1)] | None = None

    def stage_variables(self) -> dict[str, str]:
        """The environment variables that say where to search. Either option overrules both."""
        if self.workers is None and self.scheduler is None:
            return {}
        return {"TGLS_WORKERS": str(self.workers or ""), "TGLS_SCHEDULER": self.scheduler or ""}


DEFAULTS = Options()
