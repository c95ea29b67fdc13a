"""Scenes of attack. Each starts on the attacker's host, aims at the server, and ends itself."""

from ipaddress import ip_network

from lab.network import V4, V6
from lab.programs.peer import ECHO_PORTS, FILES

ATTACKS = {}  # name of the scene: its attack type, and the function that starts it


def scene(attack_type):
    def register(start):
        ATTACKS[start.__name__] = attack_type, start
        return start

    return register


@scene("port_scan")
def scan(stage):
    dice = stage.dice
    kind = dice.choice(["-sS", "-sS", "-sT", "-sT", "-sU", "-sF", "-sN", "-sX", "-sA"])
    ports = dice.choice([["--top-ports", dice.count(30, 1000)], [f"-p1-{dice.count(50, 9000)}"]])
    if dice.chance(0.15):
        ports = [f"-p{(first := dice.randrange(1024, 60_000))}-{first + 3000}"]
    if dice.chance(0.4):
        _drop_probes(stage)
    return _nmap(stage, kind, *ports, "--min-rate", dice.count(60, 2000), stage.at.server)


@scene("port_scan")
def slow_scan(stage):
    delay = f"{stage.dice.count(200, 1000)}ms"
    kind = stage.dice.choice(["-sS", "-sT"])
    return _nmap(stage, kind, "--scan-delay", delay, stage.at.server, seconds=60)


@scene("port_scan")
def sweep(stage):
    dice, site = stage.dice, ip_network(stage.at.site)
    ports = ",".join(dice.sample(["23", "80", "445", "3389", "5900"], dice.choice([1, 1, 3])))
    probe = dice.choice([["-sS", f"-p{ports}"], ["-sT", f"-p{ports}"], ["-sU", "-p161"]])
    hosts = f"{site[0]}/{site.max_prefixlen - dice.choice([8, 9, 10, 11])}"
    if dice.chance(0.2):
        hosts = f"{site[256]}/{site.max_prefixlen - 8}"  # nobody answers
    return _nmap(stage, *probe, "--min-rate", dice.count(60, 1000), "--min-hostgroup", 256, hosts)


def _nmap(stage, *arguments, seconds=15):
    version = ["-6"] if stage.at is V6 else []
    return stage.attack("nmap", "-n", "-Pn", *version, *arguments, seconds=seconds)


def _drop_probes(stage):
    ours = f"{'ip6' if stage.at is V6 else 'ip'} saddr {stage.at.attacker}"
    rule = f"{ours} meta l4proto {{ tcp, udp }} th dport != {{ 80, 443 }} drop"
    chain = f"chain input {{ type filter hook input priority 0; {rule}; }}"
    stage.network.server.run("nft", f"table inet wall {{ {chain}; }}")


@scene("syn_flood")
def hping_syns(stage):
    dice = stage.dice
    port = dice.choice([80, 80, 443, 81])
    spoof = dice.choice([[], [], ["-a", *dice.hosts(V4.forged, 1)]])
    return _hping(stage, "-S", "-p", port, "-d", dice.choice([0, 0, 120]), *spoof)


@scene("udp_flood")
def hping_datagrams(stage):
    port, size = (
        stage.dice.choice([53, 80, 514, 9999, ECHO_PORTS[0]]),
        stage.dice.choice([0, 0, 64, 512, 1200]),
    )
    return _hping(stage, "--udp", "-p", port, "-d", size)


def _hping(stage, *arguments):
    pace = ["-c", 20_000, "-i", f"u{stage.dice.count(100, 15_000)}"]
    return stage.attack("hping3", "-qn", *arguments, *pace, V4.server, seconds=10)


@scene("http_flood")
def wrk(stage):
    close = stage.dice.choice([[], ["-H", "Connection: close"]])
    clients = stage.dice.count(10, 400)
    return stage.attack("wrk", "-t1", f"-c{clients}", "-d4s", *close, _page(stage), seconds=8)


@scene("http_flood")
def apache_bench(stage):
    options = [*stage.dice.choice([[], [], ["-k"]]), "-rn", 8000, "-c", stage.dice.count(20, 300)]
    return stage.attack("ab", *options, _page(stage), seconds=8)


def _page(stage):
    return stage.url(stage.dice.choice(["", "health", stage.dice.randrange(FILES)]))


@scene("slow_http")
def slow_headers(stage):
    return _slowhttptest(stage, "-H", "-x", stage.dice.count(5, 40), "-u", stage.url())


@scene("slow_http")
def slow_body(stage):
    options = ["-s", 8192, "-x", stage.dice.count(5, 40)]
    return _slowhttptest(stage, "-B", *options, "-u", stage.url("login"))


@scene("slow_http")
def slow_read(stage):
    dice = stage.dice
    windows = [
        "-w",
        dice.choice([1, 512]),
        "-y",
        dice.choice([600, 1024]),
        "-k",
        dice.randint(1, 3),
    ]
    pace = ["-n", dice.randint(1, 5), "-z", dice.count(5, 32)]
    return _slowhttptest(stage, "-X", *windows, *pace, "-u", stage.url("large"))


def _slowhttptest(stage, *arguments):
    dice = stage.dice
    load = ["-c", dice.count(50, 1000), "-r", dice.count(20, 300), "-i", dice.count(3, 30)]
    return stage.attack("slowhttptest", *load, "-l", 35, *arguments, seconds=38)


@scene("ssh_bruteforce")
def ssh_guessing(stage):
    return _guess(stage, "ssh", stage.servers.ssh_port)


@scene("ftp_bruteforce")
def ftp_guessing(stage):
    return _guess(stage, "ftp", stage.servers.ftp_port)


def _guess(stage, service, port):
    words, tasks, server = wrong_passwords(stage), stage.dice.choice([4, 8, 16]), stage.at.server
    version = ["-6"] if stage.at is V6 else []
    hydra = ["hydra", "-I", "-l", "guest", "-P", words, "-t", tasks, "-s", port, *version]
    medusa = ["medusa", "-u", "guest", "-P", words, "-t", tasks, "-n", port, "-h", V4.server]
    ncrack = ["ncrack", "--user", "guest", "-P", words, "-g", f"CL={tasks}", V4.server]
    commands = [[*hydra, server, service]] * 2
    commands += [[*medusa, "-M", service]]
    if service == "ftp":  # ncrack fails the key exchange with today's OpenSSH, and never guesses
        commands += [[*ncrack, "-p", f"ftp:{port}"]]
    return stage.attack(*stage.dice.choice(commands), seconds=45)


@scene("web_attack")
def login_guessing(stage):
    form = ["http-post-form", "/login:user=^USER^&password=^PASS^:wrong"]
    login = stage.dice.choice([form, form, ["http-get", "/private"]])
    options = ["-I", "-l", "guest", "-P", wrong_passwords(stage), "-t", stage.dice.choice([4, 16])]
    return stage.attack("hydra", *options, V4.server, *login, seconds=25)


@scene("web_attack")
def path_scan(stage):
    words = f"/usr/share/dirb/wordlists/{stage.dice.choice(['common', 'small'])}.txt"
    pace = stage.dice.choice([[], [], ["-z", stage.dice.count(2, 30)]])
    return stage.attack("dirb", stage.url(host=V4.server), words, "-S", *pace, seconds=28)


def wrong_passwords(stage):
    path = stage.servers.folder / "guesses"
    lengths = (stage.dice.randint(2, 6) for _ in range(3000))
    path.write_text("".join(f"{stage.dice.randbytes(length).hex()}\n" for length in lengths))
    return path


def _own_program(attack_type, name, seconds):
    def start(stage):
        return stage.behave(stage.network.attacker, "attackers", name, seconds)

    ATTACKS[name] = attack_type, start


_own_program("syn_flood", "forged_syns", 6)
_own_program("syn_flood", "connection_flood", 10)
_own_program("udp_flood", "forged_datagrams", 6)
_own_program("udp_flood", "datagram_flood", 6)
_own_program("http_flood", "request_flood", 10)
_own_program("slow_http", "slowloris", 38)
_own_program("web_attack", "probe_web", 25)
