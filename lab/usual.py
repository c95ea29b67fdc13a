"""One attack of each type, made as the tool's own manual shows, each between its own two hosts."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from lab.attacks import wrong_passwords
from lab.network import INTERFACE

# Each command, and the seconds after which it is stopped.
COMMANDS = {
    "port_scan": ("nmap -n -Pn -sS {target}", 10),
    "syn_flood": ("hping3 -qn -I {link} -a {source} -S -p 443 -c 1500 -i u1000 {target}", 6),
    "udp_flood": (
        "hping3 -qn -I {link} -a {source} --udp -p 514 -d 512 -c 1500 -i u1000 {target}",
        6,
    ),
    "http_flood": ("ab -n 5000 -c 50 http://{target}/", 10),
    "slow_http": ("slowhttptest -H -c 150 -r 100 -i 10 -l 26 -u http://{target}/", 28),
    "ssh_bruteforce": ("hydra -I -l admin -P {words} -t 16 -s {ssh} {target} ssh", 25),
    "ftp_bruteforce": ("hydra -I -l admin -P {words} -t 16 -s {ftp} {target} ftp", 25),
    "web_attack": ("dirb http://{target}/ /usr/share/dirb/wordlists/common.txt -S", 25),
}


class Attack(NamedTuple):
    source: str
    target: str
    start: Callable


def usual_attacks(stage):
    ports = {"ssh": stage.servers.ssh_port, "ftp": stage.servers.ftp_port}
    values = {"link": INTERFACE, "words": wrong_passwords(stage), **ports}
    attacks = {}
    for number, (name, (command, seconds)) in enumerate(COMMANDS.items(), 1):
        source, target = stage.aim(number)
        words = command.format(source=source, target=target, **values).split()
        attacks[name] = Attack(source, target, partial(stage.attack, *words, seconds=seconds))
    return attacks
