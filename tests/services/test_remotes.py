import subprocess

import pytest
from services import s3_server
from toy import make_workspace

from tgls.errors import UserError
from tgls.ops.workspace.remotes import require_answer


@pytest.mark.parametrize("scheme", ["gs", "azure", "ssh"])
def test_a_remote_that_dvc_cannot_use_is_refused_before_a_workspace_is_made(tmp_path, scheme):
    with pytest.raises(UserError, match=rf"pip install 'dvc\[{scheme}\]'"):
        make_workspace(tmp_path, f"{scheme}://bucket/dvc")
    assert not list(tmp_path.glob("*/dvc.yaml"))


def test_a_private_authority_and_a_profile_are_honoured(rclone, tmp_path, monkeypatch):
    cert, key, config = (str(tmp_path / name) for name in ("cert", "key", "config"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=s3 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", cert, "-keyout", key], check=True)
    monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
    with s3_server(rclone, tmp_path / "s3", "--cert", cert, "--key", key) as url:
        remote = {"url": "s3://bucket/dvc", "endpointurl": url}
        with pytest.raises(UserError, match="certificate") as refusal:
            require_answer(remote)
        assert refusal.value.exit_code == 2
        require_answer(remote | {"ssl_verify": cert})
        (tmp_path / "config").write_text(f"[profile team]\nca_bundle = {cert}\n")
        require_answer(remote | {"profile": "team", "configpath": config})
