"""scripts/setup's choice of Python, among stand-ins that only report a version."""

import shutil
import subprocess
import sys

import pytest
from tiny import CHECKOUT

# It runs setup's own test of the version. Making a .venv is recorded, and ends the script.
PYTHON = """#!/bin/sh
case "$1 $2" in
    "-c "*) exec {real} -S -c "import sys, sysconfig; sysconfig.get_config_vars(); sys.version_info = (3, {minor}, 0)
$2" ;;
    "-m venv") echo {minor} > made; exit 1 ;;
    "-m pip") [ "$3" = --version ] ;;
esac
"""  # noqa: E501


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def setup(root, pythons, system="Linux"):
    """Returns the minor version that .venv was made with, if any, and what the script said."""
    program(root / "scripts/setup", (CHECKOUT / "scripts/setup").read_text())
    program(root / "bin/uname", f"#!/bin/sh\necho {system}\n")
    for name, minor in pythons.items():
        program(root / name, PYTHON.format(real=sys.executable, minor=minor))
    for name in ("bash", "dirname", "cat", "cksum", "grep", "tail"):
        (root / "bin" / name).symlink_to(shutil.which(name))
    for name in ("requirements.lock", "pyproject.toml"):
        (root / name).write_text("numpy==2\n")
    variables = {"PATH": str(root / "bin"), "TGLS_TORCH": "cpu"}
    done = subprocess.run([root / "scripts/setup"], env=variables, capture_output=True, text=True)
    return int((root / "made").read_text()) if (root / "made").exists() else None, done.stderr


@pytest.mark.parametrize(
    ("pythons", "chosen"),
    [
        ({"bin/python3": 15, "bin/python3.12": 12}, 12),
        ({"bin/python3": 10, "bin/python3.14": 14}, 14),
        ({"bin/python3": 11, "bin/python3.14": 14}, 11),
        ({"bin/python3": 13, ".venv/bin/python": 15}, 13),
        ({"bin/python3": 13, ".venv/bin/python": 12}, None),
    ],
)
def test_the_venv_gets_a_python_that_torch_supports(tmp_path, pythons, chosen):
    assert setup(tmp_path, pythons)[0] == chosen


def test_with_no_such_python_the_releases_are_named(tmp_path):
    made, said = setup(tmp_path, {"bin/python3": 15})
    assert made is None and "needs Python 3.11 to 3.14" in said


def test_a_mac_with_no_wheels_is_refused_at_once(tmp_path):
    made, said = setup(tmp_path, {"bin/python3": 12}, "Darwin")
    assert made is None and "Apple silicon" in said
