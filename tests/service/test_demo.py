import os

from tests.service.running import serving


def test_the_demo_shows_attacks_and_touches_nothing_that_is_configured(tmp_path):
    data, eve, temporary = tmp_path / "data", tmp_path / "eve.json", tmp_path / "temporary"
    temporary.mkdir()
    variables = {"ELMWATCH_BLOCKING": "dry-run", "ELMWATCH_FLEET_ROLE": "centre"}
    environment = os.environ | variables | {"TMPDIR": str(temporary)}
    with serving(data, "--demo", "--eve-file", eve, env=environment) as service:
        incidents = service.incidents(origin="demo")
        assert len({incident["attack_type"] for incident in incidents}) >= 3
        assert all(incident["attack_type"] in service.output() for incident in incidents)
        status = service.get("/v1/status")
        assert (status["demo"], status["blocking"], status["outputs"]) == (True, "off", [])
        assert status["sensor"]["history"][-1]["offered"] == status["sensor"]["counts"]["processed"]
    assert service.process.returncode == 0
    assert list(tmp_path.rglob("*")) == [temporary]
