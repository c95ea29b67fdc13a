"""nginx, OpenSSH, vsftpd and dnsmasq on the lab's server, set up differently for each seed."""

import random
import subprocess
import time
from pathlib import Path

from lab.programs.peer import FILES, SERVICE_PORTS

NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; error_log /dev/null;
worker_rlimit_nofile 16384; events {{ worker_connections 8192; }}
http {{
  access_log off; keepalive_requests {requests}; keepalive_timeout {idle};
  client_header_timeout {patience}; client_body_timeout {patience};
  ssl_certificate {folder}/tls.crt; ssl_certificate_key {folder}/tls.key;
  server {{
    listen 80; listen [::]:80; listen 8080; listen [::]:8080; listen 443 ssl; listen [::]:443 ssl;
    root {folder}/files; index {index};
    location /private {{ auth_basic lab; auth_basic_user_file {folder}/nobody; }}
    location /login {{ proxy_pass http://127.0.0.1:8000; }}
    location /health {{ return 200 ok; }}
    {not_found}
  }}
}}"""
SSHD = """Port {port}\nHostKey {folder}/host_key\nPidFile none\nUsePAM {pam}\nStrictModes no
AuthorizedKeysFile {folder}/user_key.pub\nPermitRootLogin prohibit-password\nMaxStartups 100
MaxAuthTries {tries}\nPrintLastLog no\nSetEnv HOME={folder}\nSubsystem sftp internal-sftp\n"""
VSFTPD = """listen_ipv6=YES\nlisten=NO\nlisten_port={port}\nanonymous_enable=YES\nlocal_enable=YES
anon_root={folder}/files\nsecure_chroot_dir={folder}/empty\npam_service_name=lab\nmax_per_ip=0
delay_failed_login={delay}\nmax_login_fails={tries}\nftpd_banner={banner}\nseccomp_sandbox=NO
isolate=NO\nisolate_network=NO\n"""
REFUSE_ALL = "auth optional pam_faildelay.so delay={delay}\nauth required pam_deny.so\n"


class Servers:
    def __init__(self, network, folder: Path, seed, seconds):
        self.folder, self._host, self._seconds = folder, network.server, seconds
        rng = random.Random(seed)
        self.ssh_port = rng.choice([22, 2222, rng.randrange(10_000, 30_000, 2)])
        self.ftp_port = rng.choice([21, 2121, rng.randrange(10_001, 30_000, 2)])
        self._write_files(rng)
        self._start_web(rng)
        self._start_ssh(rng)
        self._start_ftp(rng)
        answers = ["--address=/lab/10.100.0.1", "--address=/lab/fd99:a::1", "--local=/none/"]
        self._start("dnsmasq", "-k", "-C", "/dev/null", "--no-resolv", "--pid-file=", *answers)
        self._host.program("peer", seed, seconds=seconds)
        self._wait_for(80, self.ssh_port, self.ftp_port, 53, SERVICE_PORTS[-1])

    def _write_files(self, rng):
        self.folder.chmod(0o755)
        (self.folder / "empty").mkdir()
        (self.folder / "files").mkdir()
        (self.folder / "nobody").touch()
        for number in range(FILES):
            size = min(int(rng.lognormvariate(8, 1.6)), 200_000)
            (self.folder / "files" / str(number)).write_bytes(bytes(size))
        (self.folder / "files" / "large").write_bytes(bytes(rng.randint(300_000, 2_000_000)))

    def _start_web(self, rng):
        key = rng.choice(["rsa:2048", "ec -pkeyopt ec_paramgen_curve:P-256"])
        self._make(
            f"openssl req -x509 -nodes -subj /CN=lab -newkey {key} -keyout tls.key -out tls.crt"
        )
        settings = self._settings(
            "nginx.conf",
            NGINX,
            requests=rng.choice([100, 1000]),
            idle=rng.choice([0, 5, 15, 75, 75]),
            patience=rng.choice([20, 60, 60]),
            index=rng.randrange(FILES),
            not_found=rng.choice(["", "", f"error_page 404 /{rng.randrange(FILES)};"]),
        )
        self._start("nginx", "-c", settings)

    def _start_ssh(self, rng):
        for name in ("host_key", "user_key"):
            self._make(
                f"ssh-keygen -t {rng.choice(['ed25519', 'ecdsa', 'rsa -b 2048'])} -f {name} -N", ""
            )
        Path("/run/sshd").mkdir(exist_ok=True)
        pam, tries = rng.choice(["yes", "yes", "no"]), rng.choice([3, 6, 6])
        settings = self._settings("sshd.conf", SSHD, port=self.ssh_port, pam=pam, tries=tries)
        self._start("/usr/sbin/sshd", "-D", "-e", "-f", settings)

    def _start_ftp(self, rng):
        settings = self._settings(
            "vsftpd.conf",
            VSFTPD,
            port=self.ftp_port,
            delay=rng.choice([0, 1, 1]),
            tries=rng.choice([1, 3, 3, 10]),
            banner="x" * rng.randint(10, 120),
        )
        # vsftpd alone sees these login rules, so the delay before a refusal is ours to vary.
        (self.folder / "pam").mkdir()
        self._settings("pam/lab", REFUSE_ALL, delay=rng.choice([0, 0, 2_000_000]))
        command = f"mount --bind {self.folder}/pam /etc/pam.d && exec vsftpd {settings}"
        self._start("unshare", "--mount", "sh", "-c", command)

    def _settings(self, name, template, **values):
        path = self.folder / name
        path.write_text(template.format(folder=self.folder, **values))
        return path

    def _make(self, command, *more):
        subprocess.run([*command.split(), *more], cwd=self.folder, check=True, capture_output=True)

    def _start(self, *command):
        self._host.start(*command, seconds=self._seconds)

    def _wait_for(self, *ports):
        for _ in range(100):
            listening = self._host.run("ss", "-Hltn")
            if not (missing := [port for port in ports if f":{port} " not in listening]):
                return
            time.sleep(0.3)
        raise RuntimeError(f"nothing listens on the lab's ports {missing}")
