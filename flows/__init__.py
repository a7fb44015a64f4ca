"""The Prefect flows. The link tgls/flows makes this folder the package `tgls.flows`.

    from tgls.flows import Options, retrain, run_stage

Only the names in `__all__` are public.
"""

from typing import TYPE_CHECKING, Any

from tgls.flows.options import Options
from tgls.ops.running.telemetry import telemetry_off

if TYPE_CHECKING:
    from tgls.flows.retraining import retrain
    from tgls.flows.stage import run_stage

__all__ = ["Options", "retrain", "run_stage"]


def __getattr__(name: str) -> Any:
    """Imports a flow when it is asked for, since Prefect and MLflow take seconds to load."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    telemetry_off()
    from tgls.flows.retraining import retrain
    from tgls.flows.stage import run_stage

    return retrain if name == "retrain" else run_stage
