import re
from pathlib import Path

import pytest

from elmwatch.errors import InputError
from elmwatch_service.settings import Settings, load_settings


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "elmwatch.toml"
    config.write_text('port = 1\nhost = "file"\nsensor_name = "file"\nmodel = "file"')
    monkeypatch.setenv("ELMWATCH_PORT", "2")
    monkeypatch.setenv("ELMWATCH_HOST", "variable")
    monkeypatch.setenv("ELMWATCH_MODEL", "")
    monkeypatch.setenv("ELMWATCH_ALLOWLIST", "192.0.2.1, 10.0.0.0/8")
    settings = load_settings({"port": 3}, config)
    assert (settings.port, settings.host) == (3, "variable")
    assert (settings.sensor_name, settings.model) == ("file", "file")
    assert list(map(str, settings.allowlist)) == ["192.0.2.1/32", "10.0.0.0/8"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prot = 1", "Did you mean port"),
        ("[service]\nport = 1", "Unknown setting 'service'"),
        ("port = 70000", "setting port is wrong"),
        ("port: 1", "not valid TOML"),
        ('token = "short-secret"', "setting token is wrong"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "elmwatch.toml").write_text(text)
    with pytest.raises(InputError, match=message) as raised:
        load_settings({}, tmp_path / "elmwatch.toml")
    assert "short-secret" not in str(raised.value)


def test_an_unknown_variable_stops_the_command(run):
    result = run("serve", env={"ELMWATCH_INTERFAC": "eth0"})
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "Did you mean interface?" in result.stderr


def test_the_docs_list_every_setting():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == set(Settings.model_fields)
