import os
import subprocess
import sys


def test_onnx_runtime_keeps_no_telemetry_whatever_the_environment_says(tmp_path):
    # It would store a device's id and its events under the home folder, to upload them.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {"HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-c", "import knowledge.encoders.bert"]
    subprocess.run(command, env=environment, check=True, timeout=60)
    assert list(tmp_path.rglob("*")) == []
