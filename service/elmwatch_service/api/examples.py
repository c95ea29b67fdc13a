"""How the schema describes the body of POST /v1/predict. Tests send these examples."""

from typing import Any

_FLOW = {
    "ts": 1700000000.25,
    "id.orig_h": "192.0.2.7",
    "id.orig_p": 51544,
    "id.resp_h": "198.51.100.20",
    "id.resp_p": 443,
    "proto": "tcp",
    "duration": 1.8,
    "orig_bytes": 1420,
    "resp_bytes": 18230,
    "conn_state": "SF",
    "history": "ShADadFf",
    "orig_pkts": 14,
    "orig_ip_bytes": 2156,
    "resp_pkts": 18,
    "resp_ip_bytes": 19174,
}
_RECORD = {
    "type": "object",
    "description": "A flow, with the column names of its exporter or data set.",
}
_RECORDS = {
    "type": "object",
    "properties": {"records": {"type": "array", "items": _RECORD}},
    "required": ["records"],
}


def _text(summary: str, *lines: str) -> dict[str, Any]:
    example = {"summary": summary, "value": "".join(f"{line}\n" for line in lines)}
    return {"schema": {"type": "string"}, "examples": {"flow": example}}


PREDICT_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"anyOf": [_RECORD, _RECORDS]},
            "examples": {
                "one": {"summary": "One line of Zeek's conn.log", "value": _FLOW},
                "many": {"summary": "A list of records", "value": {"records": [_FLOW]}},
            },
        },
        "text/csv": _text("A table", ",".join(_FLOW), ",".join(map(str, _FLOW.values()))),
    },
}
