import numpy as np
import pytest

import elmwatch
from elmwatch.model.bundle import load_bundle
from tests.detection.traffic import (
    ATTACKER,
    VICTIM,
    busy_server,
    hosts,
    packets,
    save,
    scan,
    visits,
)

HEADER = "file,source,label,attackers,victims\n"


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    rows = []
    for number, source in enumerate(["east", "west"], 1):
        save(folder / f"{source}-scan.pcap", scan(300 * number, rate=100 * number))
        save(folder / f"{source}-web.pcap", busy_server(300 * number))
        rows += [f"{source}-scan.pcap,{source},port_scan,{ATTACKER},192.0.2.0/24\n"]
        rows += [f"{source}-web.pcap,{source},benign,,\n"]
    (folder / "manifest.csv").write_text(HEADER + "".join(rows))
    return folder / "manifest.csv"


def cells(table, first):
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    return next(row[1:] for row in rows if row[:1] == [first])


def test_a_bundle_trained_on_captures_finds_a_real_scan_from_elsewhere(
    run, manifest, data, tmp_path
):
    result = run("train", manifest, "-o", tmp_path / "mine.elm")
    assert result.returncode == 0, result.stderr
    assert load_bundle(tmp_path / "mine.elm").attack_types == ("port_scan",)
    [incident] = elmwatch.detect(data / "golden/synscan.pcap", tmp_path / "mine.elm")
    assert (incident.model, incident.source) == ("mine", "172.16.0.8")
    assert elmwatch.detect(data / "golden/iphone.pcap", tmp_path / "mine.elm") == []


def test_evaluate_counts_misses_wrong_names_and_false_incidents(run, manifest):
    wrong = manifest.with_name("wrong.csv")
    wrong.write_text(
        "File;Source;Label;Attackers;Victims\n"
        f"east-scan.pcap;east;port_scan;{ATTACKER};{VICTIM}\n"
        f"west-scan.pcap;west;syn_flood;{ATTACKER};{VICTIM}\n"
        f"west-web.pcap;west;http_flood;*;{VICTIM}\n"
        "east-scan.pcap;east;BENIGN;;\n"
    )
    table = run("evaluate", wrong, "--model", "live").stdout
    assert cells(table, "Attacks found") == ["2 of 3 (67%)"]
    assert cells(table, "Named rightly") == ["1 of 3 (33%)"]
    assert cells(table, "False incidents") == ["1 in 300 benign flows"]


def test_cross_validation_shows_a_forest_and_the_table_bundle_beside_ours(run, manifest):
    table = run("evaluate", manifest, "--model", "live", "--cross-validate").stdout
    assert cells(table, "") == ["live", "random forest", "cicids2017-corrected"]
    assert cells(table, "Attacks found")[:2] == ["2 of 2 (100%)"] * 2
    assert cells(table, "False incidents")[0] == "0 in 900 benign flows"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("gone.pcap,east,benign,,", "capture 1: there is no file"),
        ("east-scan.pcap,east,port_scan,,", "with its attackers and victims"),
        (f"east-scan.pcap,east,port_scan,somebody,{VICTIM}", "somebody"),
        ("east-web.pcap,east,benign,,", "use elmwatch calibrate"),
    ],
)
def test_a_bad_manifest_gets_its_cause(run, manifest, tmp_path, row, cause):
    manifest.with_name("bad.csv").write_text(HEADER + row)
    result = run("train", manifest.with_name("bad.csv"), "-o", tmp_path / "out.elm")
    assert result.returncode == 2
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_calibration_quiets_a_sites_own_noise_and_still_finds_attacks(run, tmp_path):
    def site(name, rate):
        """A collector that fetches one page far too often."""
        return save(
            tmp_path / name, visits(np.arange(3000) / rate, "192.0.2.50", 9000, 640, port=9100)
        )

    today, tomorrow = site("today", 60), site("tomorrow", 70)
    assert [each.attack_type for each in elmwatch.detect(tomorrow)] == ["http_flood"]
    report = run("calibrate", today, "-o", tmp_path / "site.elm").stdout
    assert "Incidents: 1 before, 0 after." in report
    assert int(cells(report, "http_flood")[2].rstrip("%")) > 80
    assert elmwatch.detect(tomorrow, tmp_path / "site.elm") == []
    attacks = {
        "http_flood": visits(np.arange(3000) / 1000, ATTACKER, 850, 80),
        "port_scan": packets(np.arange(500) / 300, ATTACKER, hosts("10.1.0.0", 500), 40_000, 445),
    }
    for name, made in attacks.items():
        incidents = elmwatch.detect(save(tmp_path / name, made), tmp_path / "site.elm")
        assert [each.attack_type for each in incidents] == [name]


def test_calibration_on_quiet_traffic_changes_nothing(run, manifest, tmp_path):
    report = run(
        "calibrate", manifest.with_name("east-web.pcap"), "-o", tmp_path / "same.elm"
    ).stdout
    assert "nothing changed" in report
    assert (
        load_bundle(tmp_path / "same.elm").describe()["nodes"]
        == load_bundle("live").describe()["nodes"]
    )
