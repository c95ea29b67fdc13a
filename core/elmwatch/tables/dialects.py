"""What each writer of flow tables calls its columns, and which of them a model must not see."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from elmwatch.tables.columns import COLUMNS


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    title: str
    spellings: Mapping[str, str] = field(default_factory=dict)  # the writer's name -> ours
    label: str = "label"
    text: frozenset[str] = frozenset()  # the other columns hold numbers, or times
    epoch_times: bool = False  # seconds since 1970, where others write dates
    day_first: bool = False  # 06/07/2017 is known to be in July
    left_out: Mapping[str, str] = field(default_factory=dict)  # column -> why it is no input
    omitted: frozenset[str] = frozenset()  # keys that the writer's JSON may do without

    def may_omit(self, column: str) -> bool:
        """A writer that omits some of its own keys omits those that a site has added too."""
        added = column not in self.spellings.values()
        return column in self.omitted or (added and bool(self.omitted))


TIMES = frozenset({"timestamp", "end_time", "logged_at"})
IDENTITY = frozenset({"src_ip", "dst_ip", "flow_id"})  # text in every dialect


def _spelled(names: str, **renamed: str) -> dict[str, str]:
    return {name: renamed.get(name.replace(".", "_"), name) for name in names.split()}


def _because(reason: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), reason)


_SHORT = {c.short: c.name for c in COLUMNS.values() if c.short}

CICIDS2017 = Dialect(
    "cicids2017",
    "CICIDS2017",
    {c.published: c.name for c in reversed(COLUMNS.values()) if c.published}
    | {"Fwd Header Length.1": "fwd_header_length_copy"},
    day_first=True,
    left_out=_because("a copy of another column", "fwd_header_length_copy")
    | _because("in only one of the two published forms", "protocol"),
)
CICIDS2018 = Dialect("cicids2018", "CSE-CIC-IDS2018", _SHORT, day_first=True)
PYTHON_CICFLOWMETER = Dialect(
    "python-cicflowmeter",
    "Python cicflowmeter",
    {re.sub("[ /]", "_", spelling.lower()): name for spelling, name in _SHORT.items()}
    | {"cwr_flag_count": "cwr_flags"},
)
CICFLOWMETER = Dialect(
    "cicflowmeter",
    "Java CICFlowMeter",
    {c.current: c.name for c in COLUMNS.values() if c.short},
    day_first=True,
)
CORRECTED = Dialect(
    "corrected",
    "corrected CICFlowMeter",
    {c.current: c.name for c in COLUMNS.values() if c.current}
    | {"Total TCP Flow Time": "connection_time", "Attempted Category": "attempted_category"},
    left_out=_because("a second label", "attempted_category")
    | _because(
        "not the same in every build of the meter",
        """subflow_fwd_packets subflow_fwd_bytes subflow_bwd_packets subflow_bwd_bytes
        bwd_init_window fwd_data_packets bwd_data_packets bwd_header_min connection_time
        fwd_retransmissions bwd_retransmissions retransmissions""",
    ),
)

# The 45-column files are a sample of the 49-column ones, without addresses, ports and times.
UNSW_49_COLUMNS = _spelled(
    """srcip sport dstip dsport proto state dur sbytes dbytes sttl dttl sloss dloss service sload
    dload spkts dpkts swin dwin stcpb dtcpb smeansz dmeansz trans_depth res_bdy_len sjit djit stime
    ltime sintpkt dintpkt tcprtt synack ackdat is_sm_ips_ports ct_state_ttl ct_flw_http_mthd
    is_ftp_login ct_ftp_cmd ct_srv_src ct_srv_dst ct_dst_ltm ct_src_ltm ct_src_dport_ltm
    ct_dst_sport_ltm ct_dst_src_ltm attack_cat label""",
    srcip="src_ip",
    sport="src_port",
    dstip="dst_ip",
    dsport="dst_port",
    smeansz="smean",
    dmeansz="dmean",
    res_bdy_len="response_body_len",
    stime="timestamp",
    ltime="end_time",
    sintpkt="sinpkt",
    dintpkt="dinpkt",
)
UNSW_NB15 = Dialect(
    "unsw-nb15",
    "UNSW-NB15",
    UNSW_49_COLUMNS | _spelled("id rate smean dmean response_body_len sinpkt dinpkt"),
    label="attack_cat",
    text=frozenset({"proto", "state", "service"}),
    epoch_times=True,
)

NSL_KDD = Dialect(
    "nsl-kdd",
    "NSL-KDD",
    _spelled(
        """duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
        num_failed_logins logged_in num_compromised root_shell su_attempted num_root
        num_file_creations num_shells num_access_files num_outbound_cmds is_host_login
        is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate
        same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
        dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate
        dst_host_srv_diff_host_rate dst_host_serror_rate dst_host_srv_serror_rate
        dst_host_rerror_rate dst_host_srv_rerror_rate label difficulty"""
    )
    # The publisher gives these two no name, so each copy has its own.
    | dict.fromkeys(("level", "difficulty_level", "last_flag"), "difficulty"),
    text=frozenset({"protocol_type", "service", "flag"}),
    left_out=_because("how many classifiers got the label right", "difficulty"),
)

ZEEK = Dialect(
    "zeek",
    "Zeek conn.log",
    _spelled(
        """ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto service duration orig_bytes
        resp_bytes conn_state local_orig local_resp missed_bytes history orig_pkts orig_ip_bytes
        resp_pkts resp_ip_bytes tunnel_parents""",
        ts="timestamp",
        uid="flow_id",
        id_orig_h="src_ip",
        id_orig_p="src_port",
        id_resp_h="dst_ip",
        id_resp_p="dst_port",
    ),
    text=frozenset({"proto", "service", "conn_state", "history", "local_orig", "local_resp"}),
    epoch_times=True,
    left_out=_because("names the flow", "tunnel_parents")
    | _because("names the hosts", "local_orig local_resp"),
    omitted=frozenset({"service", "duration", "orig_bytes", "resp_bytes", "history"})
    | {"local_orig", "local_resp", "tunnel_parents"},
)

SURICATA = Dialect(
    "suricata",
    "Suricata EVE",
    _spelled("event_type src_ip src_port proto app_proto")
    | {"dest_ip": "dst_ip", "dest_port": "dst_port", "timestamp": "logged_at"}
    | {"flow.start": "timestamp", "flow.end": "end_time"}
    | {
        f"flow.{n}_to{end}": f"{n}_to{end}"
        for n in ("pkts", "bytes")
        for end in ("server", "client")
    }
    | {f"tcp.{name}": name for name in ("tcp_flags", "tcp_flags_ts", "tcp_flags_tc")},
    text=frozenset(
        {"event_type", "proto", "app_proto", "tcp_flags", "tcp_flags_ts", "tcp_flags_tc"}
    ),
    omitted=frozenset(
        {"src_port", "dst_port", "app_proto", "tcp_flags", "tcp_flags_ts", "tcp_flags_tc"}
    ),
)

OTHER = Dialect("table", "unrecognised", epoch_times=True)

# Where the names fit several equally well, the first wins.
CIC_FAMILY = (CICIDS2017, CICFLOWMETER, CORRECTED, CICIDS2018, PYTHON_CICFLOWMETER)
DIALECTS = {d.name: d for d in (*CIC_FAMILY, UNSW_NB15, NSL_KDD, ZEEK, SURICATA, OTHER)}
