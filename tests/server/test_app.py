import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("filled", [False, True], ids=["empty", "filled"])
def test_schemathesis_finds_no_5xx_and_no_answer_unlike_its_description(
    start_server, log, tmp_path, filled
):
    server = start_server(log if filled else None)
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    examples = os.environ.get("NEXTWAVE_TEST_EXAMPLES", "15")
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--checks", checks, "--max-examples", examples, "--seed", "1"]
    command += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr + server.log
    assert server.get("/healthz").json() == {"status": "ok"}
    assert "Traceback" not in server.log
