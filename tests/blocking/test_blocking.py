"""Real nftables. Every test runs inside a network namespace of its own."""

import subprocess
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from elmwatch.errors import InputError
from elmwatch.model.bundle import load_bundle
from elmwatch_service.blocking import Blocker, protected
from elmwatch_service.settings import Settings
from tests.blocking.network import Host
from tests.needs import need_programs, need_root
from tests.service.examples import make_incident, save_udp_model
from tests.service.running import ELMWATCH, eventually, serving

ATTACKER = "10.0.1.2"


@pytest.fixture(autouse=True)
def host():
    need_root()
    need_programs("nft", "ip")
    with closing(Host()) as host, host.inside():
        yield host


@pytest.fixture
def leaves(host):
    """An attacker, a client and a server, on subnets 1, 2 and 3, which the host routes between."""
    for switch in ("ipv4/ip_forward", "ipv6/conf/all/forwarding"):
        Path("/proc/sys/net", switch).write_text("1")
    leaves = Host(), Host(), Host()
    for subnet, leaf in enumerate(leaves, 1):
        host.attach(leaf, subnet)
    yield leaves
    for leaf in leaves:
        leaf.close()


def start(store, blocking="on", **settings):
    return Blocker(Settings(blocking=blocking, **settings), store)


def report(store, *proven, origin="sensor", **changes):
    store.record([make_incident(source=ATTACKER, proven_sources=proven, **changes)], origin, "edge")


def blocked(blocker):
    return sorted(block.address for block in blocker.blocks())


def nft(*arguments):
    return subprocess.run(["nft", *arguments], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("address", "servers"),
    [(ATTACKER, ["10.0.1.1", "10.0.3.2"]), ("fd00:1::2", ["fd00:1::1", "fd00:3::2"])],
)
def test_an_attacker_loses_the_host_and_what_it_routes(store, leaves, address, servers):
    attacker, client, _ = leaves
    assert all(attacker.reaches(server, 30) for server in servers)
    with start(store) as blocker:
        report(store, address, id="guessing")
        [block] = eventually(blocker.blocks)
        assert (block.address, block.reason) == (address, "port_scan, incident guessing")
        assert not any(attacker.reaches(server) for server in servers)
        assert all(client.reaches(server, 30) for server in servers)
        assert blocker.unblock(address)
        assert all(attacker.reaches(server, 30) for server in servers)
        assert not blocker.unblock(address)


def test_the_service_blocks_what_its_sensor_flags_again_and_again(leaves, tmp_path):
    udp = load_bundle(save_udp_model(tmp_path / "udp.elm", "ssh_bruteforce"))
    encoding = replace(udp.encoding, columns=("is_tcp",))
    replace(udp, encoding=encoding, usual={"is_tcp": 0}).save(tmp_path / "tcp.elm")
    attacker, client, _ = leaves
    flags = ["--interface", "link1", "--blocking", "on", "--set", "block_seconds=3"]
    with serving(tmp_path, "--model", tmp_path / "tcp.elm", *flags) as service:
        eventually(lambda: service.client.get("/readyz").is_success, 600)
        for _ in range(2):
            eventually(lambda: attacker.reaches("10.0.1.1"))
            eventually(
                lambda: not attacker.reaches("10.0.1.1") and service.get("/v1/blocks")["blocks"]
            )
            assert client.reaches("10.0.1.1", 30)
        assert service.output().count(f"Blocked {ATTACKER} for 3 s: ssh_bruteforce") >= 2


def test_a_block_expires_without_the_service(store, leaves):
    with start(store) as blocker:
        blocker.block(ATTACKER, seconds=1)
    assert leaves[0].reaches("10.0.1.1", 30)
    assert blocked(blocker) == []


def test_only_an_attacker_that_goes_on_is_blocked_again(store):
    began = time.time()
    with start(store, block_seconds=1) as blocker:
        report(store, "10.0.9.1", id="stops")
        report(store, "10.0.9.2", id="goes-on")
        eventually(lambda: blocker.counts()["blocked"] == 2)
        time.sleep(1.1)
        report(store, "10.0.9.1", id="stops", flows=2000, last_seen=began + 0.9)
        report(store, "10.0.9.2", id="goes-on", flows=2000)
        eventually(lambda: blocker.counts()["blocked"] > 2)
    assert blocker.counts()["blocked"] == 3
    assert "10.0.9.1" not in blocked(blocker)


def test_an_unblocked_address_is_blocked_again_only_by_a_new_incident(store):
    with start(store) as blocker:
        report(store, ATTACKER, id="mistake")
        eventually(blocker.blocks)
        blocker.unblock(ATTACKER)
        report(store, ATTACKER, id="mistake", flows=2000)
        report(store, ATTACKER, id="new", first_seen=time.time())
        [block] = eventually(blocker.blocks)
    assert block.reason.endswith("incident new")


def test_only_fresh_proven_sources_from_the_sensor_are_blocked(store):
    store.add_mute(attack_type="bot")
    with start(store) as blocker:
        report(store)
        for origin in ("posted", "upload", "demo", "fleet"):
            report(store, ATTACKER, origin=origin)
        report(store, ATTACKER, attack_type="bot")
        report(store, ATTACKER, last_seen=time.time() - 3600)
        report(store, "10.0.9.9")
        eventually(blocker.blocks)
    assert blocked(blocker) == ["10.0.9.9"]


def test_what_the_host_depends_on_is_never_blocked(store, host, leaves, tmp_path, monkeypatch):
    files = tmp_path / "stub", tmp_path / "upstreams", tmp_path / "absent"
    monkeypatch.setattr(protected, "RESOLVER_FILES", files)
    with start(store, allowlist=["10.7.0.0/16", "fd07::/32"]) as blocker:
        # All this changes after the start, as it would under DHCP.
        files[0].write_text("nameserver 127.0.0.53\nnameserver nonsense\n")
        files[1].write_text("#nameserver 10.0.9.9\nnameserver 10.5.0.1 # a\nnameserver fe80::5%2\n")
        host.ip(
            "route add default nexthop via 10.0.2.7 nexthop via 10.0.2.8",
            "route add default via fd00:2::7",
            "route add 10.8.0.0/16 via 10.0.3.7 table 9",
            "route add 10.9.0.0/16 via inet6 fd00:3::7",
            "address add 10.6.0.1 peer 10.6.0.2 dev link3",
        )
        roles = {
            "allowlist": ["10.7.3.4", "fd07::1", "::ffff:10.7.3.5"],
            "an address of this host": ["10.0.1.1", "fd00:1::1", "10.6.0.1"],
            "gateway": ["10.0.2.7", "10.0.2.8", "fd00:2::7", "10.0.3.7", "fd00:3::7", "10.6.0.2"],
            "resolver": ["10.5.0.1", "fe80::5"],
            "not the address of another host": ["127.0.0.9", "0.0.0.0", "224.0.0.1"],
        }
        for role, addresses in roles.items():
            for address in addresses:
                with pytest.raises(InputError, match=role):
                    blocker.block(address)
        everybody = [address for addresses in roles.values() for address in addresses]
        report(store, *everybody, "10.0.9.9")
        eventually(blocker.blocks)
    assert blocked(blocker) == ["10.0.9.9"]
    assert blocker.counts() == {"blocked": 1, "spared": len(everybody), "failed": 0}


def test_a_restart_keeps_blocks_but_lifts_those_now_on_the_allowlist(store):
    with start(store) as blocker:
        blocker.block("10.0.9.1", seconds=5000)
        blocker.block("10.0.9.2")
    with start(store, allowlist=["10.0.9.2"]) as blocker:
        report(store, "10.0.9.1")
    [block] = blocker.blocks()
    assert (block.address, block.reason) == ("10.0.9.1", "manual")
    assert nft("list", "ruleset").count("drop") == 4


def test_blocking_again_sets_the_new_time_and_a_reason_stays_text(store):
    reason = '" }; flush ruleset; é'
    with start(store) as blocker:
        blocker.block(ATTACKER, seconds=60)
        blocker.block(ATTACKER, seconds=86_400, reason=reason * 20)
        [block] = blocker.blocks()
    assert block.expires_at > time.time() + 80_000
    assert block.reason.startswith(reason)


def test_other_tables_are_left_alone_and_ours_returns_after_a_flush(store):
    with start(store) as blocker:
        nft("flush ruleset; add table inet theirs")
        blocker.block(ATTACKER)
        assert blocked(blocker) == [ATTACKER]
    assert nft("list", "tables").splitlines() == ["table inet theirs", "table inet elmwatch"]


def test_a_dry_run_lists_blocks_and_leaves_the_firewall_alone(store, caplog):
    with start(store, "dry-run") as blocker:
        report(store, ATTACKER)
        [block] = eventually(blocker.blocks)
        assert block.dry_run
        assert nft("list", "ruleset") == ""
        assert blocker.unblock(ATTACKER)
    assert blocked(blocker) == []
    assert f"Would block {ATTACKER}" in caplog.text


def test_blocking_is_off_by_default(store):
    with Blocker(Settings(), store) as blocker:
        report(store, ATTACKER)
        with pytest.raises(InputError, match="Blocking is off"):
            blocker.block(ATTACKER)
    assert (blocked(blocker), nft("list", "ruleset")) == ([], "")


@pytest.mark.parametrize(
    "arguments", [["10.0.0.0/8"], ["1.2.3.4; flush ruleset"], [ATTACKER, 0], [ATTACKER, 5, "\0"]]
)
def test_a_bad_request_blocks_nothing(store, arguments):
    with start(store) as blocker, pytest.raises(InputError):
        blocker.block(*arguments)
    assert blocked(blocker) == []


def test_a_missing_program_is_named_at_the_start(store, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(InputError, match="Install the iproute2 package"):
        start(store)


def test_a_missing_capability_is_named_at_the_start(tmp_path):
    need_programs("setpriv")
    without = ["setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"]
    command = [*without, *ELMWATCH, "serve", "--data-dir", tmp_path, "--blocking", "on"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert "CAP_NET_ADMIN" in done.stderr
