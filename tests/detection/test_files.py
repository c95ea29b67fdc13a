import gzip
import json
import subprocess
import sys

import pytest

import elmwatch
from elmwatch_service.demo import CAPTURE
from tests.detection.traffic import ATTACKER, save, scan
from tests.needs import need_programs


def test_a_real_scan_is_one_incident_and_a_phone_is_none(run, data):
    table = run("detect", data / "golden/synscan.pcap").stdout.splitlines()
    assert [line.split()[2:5] for line in table[1:]] == [
        ["port_scan", "172.16.0.8", "64.13.134.52"]
    ]
    assert run("detect", data / "golden/iphone.pcap").stdout == "No incidents.\n"


def test_eve_is_a_line_for_each_incident(run):
    lines = run("detect", CAPTURE, "--format", "eve").stdout.splitlines()
    assert [json.loads(line)["elmwatch"]["attack_type"] for line in lines] == [
        *("port_scan", "ssh_bruteforce", "slow_http", "syn_flood", "udp_flood")
    ]


def test_rotated_files_are_one_stream_in_any_order(tmp_path):
    made = scan()
    files = [save(tmp_path / "b", made[:900]), save(tmp_path / "a", made[900:]), tmp_path / "c"]
    files[2].touch()
    [incident] = elmwatch.detect(sorted(files))
    assert (incident.source, incident.ports) == (ATTACKER, 1000)


@pytest.mark.parametrize(
    "name", ["golden/synscan.pcap", "dialects/suricata_eve_flows_of_synscan.json"]
)
def test_standard_input_takes_captures_and_logs(data, name):
    command = [sys.executable, "-m", "elmwatch_cli", "detect", "-"]
    packed = gzip.compress((data / name).read_bytes())
    assert b"port_scan" in subprocess.run(command, input=packed, capture_output=True).stdout


def test_the_rows_that_flows_writes_give_the_same_scan(run, tmp_path):
    run("flows", save(tmp_path / "scan.pcap", scan()), "-o", tmp_path / "scan.csv")
    [incident] = elmwatch.detect(tmp_path / "scan.csv")
    assert (incident.model, incident.attack_type, incident.source) == (
        "records",
        "port_scan",
        ATTACKER,
    )


def test_a_bundle_trained_on_cicids2017_judges_packets(data):
    [incident] = elmwatch.detect(data / "golden/WebattackXSS.pcap", "cicids2017")
    assert incident.attack_type.startswith("Web Attack")
    assert (incident.source, incident.target) == ("172.16.0.1", "192.168.10.50")


def test_suricatas_flow_log_gives_the_same_scans_and_floods_as_the_packets(tmp_path):
    need_programs("suricata")
    (tmp_path / "demo.pcap").write_bytes(gzip.decompress(CAPTURE.read_bytes()))
    (tmp_path / "suricata.yaml").write_text(
        "%YAML 1.1\n---\noutputs: [{eve-log: {enabled: yes, filename: eve.json, types: [flow]}}]"
    )
    command = "suricata -c suricata.yaml -l . --disable-detection -r demo.pcap"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)

    def found(path):
        kinds = ("port_scan", "syn_flood", "udp_flood", "http_flood")
        incidents = elmwatch.detect(path)
        return [(i.attack_type, i.source, i.target) for i in incidents if i.attack_type in kinds]

    assert len(found(CAPTURE)) == 3
    assert found(tmp_path / "eve.json") == found(CAPTURE)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"\x7fELF\0\0\0\0", [], "Not a capture"),
        (b"name,age\nAda,36\n", [], "nor a flow log"),
        (b"", [], "is empty"),
        (None, [], "No such file"),
        (CAPTURE.read_bytes(), ["--model", "nsl-kdd"], "cannot judge packets"),
        (CAPTURE.read_bytes(), ["--model", "nothing"], "no model called nothing"),
    ],
    ids=["program", "other table", "empty", "missing", "wrong model", "no model"],
)
def test_bad_input_gets_one_line_with_its_cause(run, tmp_path, content, options, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    result = run("detect", tmp_path / "input", *options)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numba numpy polars"), (["detect", CAPTURE], "polars sklearn scapy fastapi")],
)
def test_a_command_imports_only_what_it_uses(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "elmwatch_cli", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert imported.isdisjoint(unwanted.split())
