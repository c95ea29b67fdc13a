import subprocess
import sys

from tests.service.running import serving


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(tmp_path, udp_model):
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    with serving(tmp_path, "--model", udp_model, "--blocking", "dry-run") as service:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
        options = f"--checks {checks} --phases examples,coverage,fuzzing --max-examples 15 --seed 1"
        endless = "--exclude-path /v1/events --request-timeout 120"
        arguments = [*command, *options.split(), *endless.split()]
        result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        assert "Traceback" not in service.output()
