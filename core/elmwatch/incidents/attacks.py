"""What other security tools need to know about each attack type.

Dashboards group alerts by signature id, so an id never changes. Categories and severities are
Suricata's. The ATT&CK techniques are our own judgement: the data sets come with no mapping.
"""

import re
import zlib
from dataclasses import dataclass
from typing import NamedTuple


class Category(NamedTuple):
    name: str
    severity: int  # 1 is the worst


class Technique(NamedTuple):
    id: str
    tactic_id: str


@dataclass(frozen=True, slots=True)
class Attack:
    signature_id: int
    title: str
    category: Category
    technique: Technique | None = None


SCAN = Category("Detection of a Network Scan", 3)
DENIAL = Category("Attempted Denial of Service", 2)
LEAK = Category("Attempted Information Leak", 2)
SUSPICIOUS = Category("Potentially Bad Traffic", 2)
USER_ACCESS = Category("Attempted User Privilege Gain", 1)
ADMIN_ACCESS = Category("Attempted Administrator Privilege Gain", 1)
WEB = Category("Web Application Attack", 1)
CONTROL = Category("Malware Command and Control Activity Detected", 1)
TROJAN = Category("A Network Trojan was detected", 1)
CODE = Category("Executable code was detected", 1)

SERVICE_DISCOVERY = Technique("T1046", "TA0007")
ACTIVE_SCANNING = Technique("T1595", "TA0043")
NETWORK_FLOOD = Technique("T1498.001", "TA0040")
ENDPOINT_DENIAL = Technique("T1499", "TA0040")
SYSTEM_EXHAUSTION = Technique("T1499.001", "TA0040")
SERVICE_EXHAUSTION = Technique("T1499.002", "TA0040")
PASSWORD_GUESSING = Technique("T1110.001", "TA0006")
PUBLIC_EXPLOIT = Technique("T1190", "TA0001")
REMOTE_EXPLOIT = Technique("T1210", "TA0008")
ESCALATION = Technique("T1068", "TA0004")
WEB_PROTOCOLS = Technique("T1071.001", "TA0011")
TOOL_TRANSFER = Technique("T1105", "TA0011")

ATTACKS = {
    # The live and records bundles
    "port_scan": Attack(1_000_001, "Port scan", SCAN, SERVICE_DISCOVERY),
    "syn_flood": Attack(1_000_002, "SYN flood", DENIAL, SYSTEM_EXHAUSTION),
    "udp_flood": Attack(1_000_003, "UDP flood", DENIAL, NETWORK_FLOOD),
    "http_flood": Attack(1_000_004, "HTTP flood", DENIAL, SERVICE_EXHAUSTION),
    "slow_http": Attack(1_000_005, "Slow HTTP attack", DENIAL, SERVICE_EXHAUSTION),
    "ssh_bruteforce": Attack(1_000_006, "SSH password guessing", USER_ACCESS, PASSWORD_GUESSING),
    "ftp_bruteforce": Attack(1_000_007, "FTP password guessing", USER_ACCESS, PASSWORD_GUESSING),
    "web_attack": Attack(1_000_008, "Web attack", WEB, PUBLIC_EXPLOIT),
    "bot": Attack(1_000_009, "Botnet traffic", CONTROL, WEB_PROTOCOLS),
    # CICIDS2017
    "ddos": Attack(1_000_101, "Distributed denial of service", DENIAL, NETWORK_FLOOD),
    "dos_hulk": Attack(1_000_102, "HTTP flood (Hulk)", DENIAL, SERVICE_EXHAUSTION),
    "dos_goldeneye": Attack(1_000_103, "HTTP flood (GoldenEye)", DENIAL, SERVICE_EXHAUSTION),
    "dos_slowloris": Attack(1_000_104, "Slow HTTP (Slowloris)", DENIAL, SERVICE_EXHAUSTION),
    "dos_slowhttptest": Attack(1_000_105, "Slow HTTP (SlowHTTPTest)", DENIAL, SERVICE_EXHAUSTION),
    "web_attack_brute_force": Attack(1_000_106, "Web password guessing", WEB, PASSWORD_GUESSING),
    "web_attack_sql_injection": Attack(1_000_107, "SQL injection", WEB, PUBLIC_EXPLOIT),
    "web_attack_xss": Attack(1_000_108, "Cross-site scripting", WEB, PUBLIC_EXPLOIT),
    "heartbleed": Attack(1_000_109, "Heartbleed", LEAK, PUBLIC_EXPLOIT),
    "infiltration": Attack(1_000_110, "Infiltration", TROJAN, TOOL_TRANSFER),
    "infiltration_portscan": Attack(1_000_111, "Port scan from inside", SCAN, SERVICE_DISCOVERY),
    # UNSW-NB15
    "dos": Attack(1_000_201, "Denial of service", DENIAL, ENDPOINT_DENIAL),
    "analysis": Attack(1_000_202, "Probing of a web application", LEAK, ACTIVE_SCANNING),
    "backdoor": Attack(1_000_203, "Backdoor", TROJAN),
    "exploits": Attack(1_000_204, "Exploit", USER_ACCESS, PUBLIC_EXPLOIT),
    "fuzzers": Attack(1_000_205, "Fuzzing", SUSPICIOUS, ACTIVE_SCANNING),
    "generic": Attack(1_000_206, "Generic attack on a block cipher", SUSPICIOUS),
    "reconnaissance": Attack(1_000_207, "Reconnaissance", SCAN, ACTIVE_SCANNING),
    "shellcode": Attack(1_000_208, "Shellcode", CODE),
    "worms": Attack(1_000_209, "Worm", TROJAN, REMOTE_EXPLOIT),
    # NSL-KDD's families, which include "dos" as well
    "probe": Attack(1_000_301, "Probe", SCAN, ACTIVE_SCANNING),
    "r2l": Attack(1_000_302, "Remote access without an account", USER_ACCESS),
    "u2r": Attack(1_000_303, "Escalation from user to root", ADMIN_ACCESS, ESCALATION),
}

SYNONYMS = {
    "ssh_patator": "ssh_bruteforce",
    "ftp_patator": "ftp_bruteforce",
    "botnet": "bot",
}

# The upper part of the range that is customary for local rules.
OTHER_SIGNATURE_IDS = range(1_100_000, 2_000_000)


def _letters(attack_type: str) -> str:
    return re.sub(r"[\W_]", "", attack_type.casefold())


_BY_LETTERS = {_letters(name): ATTACKS[SYNONYMS.get(name, name)] for name in (*ATTACKS, *SYNONYMS)}


def describe_attack(attack_type: str) -> Attack:
    """Ignores case and punctuation. A user's own type gets an id that its name decides."""
    letters = _letters(attack_type)
    if letters in _BY_LETTERS:
        return _BY_LETTERS[letters]
    signature_id = OTHER_SIGNATURE_IDS[zlib.crc32(letters.encode()) % len(OTHER_SIGNATURE_IDS)]
    return Attack(signature_id, attack_type, SUSPICIOUS)
