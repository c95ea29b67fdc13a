"""The centre's side: messages into its store, each acknowledged only once it is on the disk."""

import asyncio
import logging
import time
from dataclasses import replace

from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig

from elmwatch_service.fleet.link import Link
from elmwatch_service.fleet.messages import ANY_MESSAGE, STREAMS, HealthMessage, sensor_of
from elmwatch_service.settings import Settings
from elmwatch_service.store import Origin, Store

log = logging.getLogger(__name__)

BATCH = 100
REDELIVER_SECONDS = 5
MALFORMED_KEPT = 50  # for each stream


class Consumer(Link):
    def __init__(self, settings: Settings, store: Store) -> None:
        super().__init__(settings)
        self._store = store
        self._malformed_folder = settings.data_dir / "malformed"
        self._counts = {"received": 0, "malformed": 0}

    def counts(self) -> dict[str, int]:
        return super().counts() | self._counts

    async def work(self, jetstream: JetStreamContext) -> None:
        await asyncio.gather(*(self._drain(jetstream, stream) for stream in STREAMS))

    async def _drain(self, jetstream: JetStreamContext, stream: str) -> None:
        subjects, _ = STREAMS[stream]
        config = ConsumerConfig(ack_wait=REDELIVER_SECONDS)
        queue = await jetstream.pull_subscribe(subjects, "centre", stream, config)
        while True:
            try:
                messages = await queue.fetch(BATCH, timeout=1)
            except TimeoutError:
                messages = []
                await queue.consumer_info()  # raises if the quiet is a lost broker or stream
            for message in messages:
                try:
                    self._keep(message)
                except (ValueError, TypeError) as error:
                    self._set_aside(message, error)
                await message.ack()
            self.outage.end()

    def _keep(self, message: Msg) -> None:
        sensor = sensor_of(message.subject)
        content = ANY_MESSAGE.validate_json(message.data)
        if isinstance(content, HealthMessage):
            # When the broker got it: an old heartbeat that waited there shows no life now.
            heard = min(message.metadata.timestamp.timestamp(), time.time())
            self._store.save_sensor(sensor, heard, content.health)
        else:
            # Two sensors may choose the same id, and neither may overwrite the other's incident.
            incident = replace(content.incident, id=f"{content.incident.id}@{sensor}")
            # The origin "sensor" means our own capture, the only one that may cause a block.
            origin: Origin = "fleet" if content.origin == "sensor" else content.origin
            self._store.record([incident], origin, sensor)
        self._counts["received"] += 1

    def _set_aside(self, message: Msg, error: Exception) -> None:
        slot = message.metadata.sequence.stream % MALFORMED_KEPT
        path = self._malformed_folder / f"{message.metadata.stream}-{slot}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(f"{message.subject}\n{error}\n\n".encode() + message.data)
        self._counts["malformed"] += 1
        log.warning("fleet: set a malformed message on %r aside in %s", message.subject, path)
