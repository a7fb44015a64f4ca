"""Keeps the tools that TGLS drives from reporting their use.

A workspace's .dvc/config does the same for a `dvc` that the user runs.
"""

import os

SWITCHES = {
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


def telemetry_off() -> None:
    """Sets each switch that the user has not set. Call it before importing those tools."""
    for name, value in SWITCHES.items():
        os.environ.setdefault(name, value)
