"""Takes the demo capture down every path of the service, so that the image holds their kernels."""

from pathlib import Path
from tempfile import TemporaryDirectory

from scapy.layers.inet import IP, UDP
from scapy.utils import PcapNgWriter

import elmwatch
from elmwatch.capture.ring import compile_walk
from elmwatch.prediction import Predictor
from elmwatch_service.demo import CAPTURE

compile_walk()
elmwatch.detect(CAPTURE)

with TemporaryDirectory() as folder:
    pcapng = Path(folder, "one.pcapng")
    with PcapNgWriter(str(pcapng)) as writer:
        writer.write(IP(src="192.0.2.1", dst="192.0.2.2") / UDP())
    elmwatch.detect(pcapng)

for dialect, model in [("corrected", "records"), ("cicids2017", "cicids2017")]:
    flows = elmwatch.flows(CAPTURE, dialect)
    for body in (flows.write_csv(), flows.head(1).write_ndjson()):
        Predictor().predict_body(body.encode(), model)
