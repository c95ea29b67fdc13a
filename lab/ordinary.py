"""Scenes of ordinary traffic. Each starts on the clients' host and lasts the given seconds."""

import shlex
from functools import partial

from lab.programs import other_clients, web_clients
from lab.programs.peer import FILES


def ssh_automation(stage, seconds):
    """Configuration runs, deploys and copies: many short logins with a key."""
    dice, folder = stage.dice, stage.servers.folder
    options = [f"-i{folder}/user_key", "-F/dev/null", f"-oPort={stage.servers.ssh_port}"]
    options += ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oUser=root"]
    options += dice.choice([[], ["-oKexAlgorithms=curve25519-sha256"]])
    hosts = dice.hosts(stage.at.servers, dice.choice([1, 1, 3, 30]))
    jobs = dice.sample(["true", "uptime", "sleep 1", "sleep 3; id", "head -c 30000 /dev/zero"], 2)
    jobs = dice.choice([jobs[:1], jobs])

    def login():
        if dice.chance(0.15):
            place = stage.url("/dev/null", stage.servers.ssh_port, "scp", dice.choice(hosts))
            return ["scp", "-O", *options, f"{folder}/files/{dice.randrange(FILES)}", place]
        return ["ssh", "-n", *options, dice.choice(hosts), dice.choice(jobs)]

    return _repeat(stage, login, dice.choice([1, 1, 3]), dice.between(0.1, 2), seconds)


def passive_ftp(stage, seconds):
    """Each file comes over a connection to a new port, and a script may log in for each one."""
    dice, most = stage.dice, stage.dice.choice([1, 5, 150])

    def download():
        files = [dice.randrange(FILES) for _ in range(dice.randint(1, most))]
        return ["curl", "-sg", *(stage.url(name, stage.servers.ftp_port, "ftp") for name in files)]

    return _repeat(stage, download, dice.choice([1, 1, 3]), dice.between(0.1, 2), seconds)


def scripted_requests(stage, seconds):
    """A script that polls with curl, as a person trying the server out might write."""
    dice, pages = stage.dice, stage.dice.choice([1, 1, 20])

    def request():
        return ["curl", "-sg", stage.url(dice.randrange(pages))]

    return _repeat(stage, request, 1, dice.between(0.12, 1), seconds)


def _repeat(stage, command, at_once, pause, seconds):
    def loop():
        steps = "".join(f"{shlex.join(command())}; sleep {pause:.2f}; " for _ in range(12))
        return f"for round in $(seq 1000); do {steps} done &"

    script = stage.servers.folder / f"{stage.dice.getrandbits(32)}.sh"
    script.write_text("\n".join([*(loop() for _ in range(at_once)), "wait"]))
    return stage.network.clients.start("sh", script, seconds=seconds)


def _behave(program, name, stage, seconds):
    return stage.behave(stage.network.clients, program, name, seconds)


ORDINARY = {
    **{name: partial(_behave, "web_clients", name) for name in web_clients.BEHAVIOURS},
    **{name: partial(_behave, "other_clients", name) for name in other_clients.BEHAVIOURS},
    **{scene.__name__: scene for scene in (ssh_automation, passive_ftp, scripted_requests)},
}
