"""Many sensors and one centre, joined by a NATS JetStream work queue.

    sensor's store -> publisher -> broker -> consumer -> centre's store

Each step lets go of an incident only when the next one has it. That can repeat a message, which is
harmless: the centre's store keeps one row for each incident, and its latest state.
"""

from elmwatch_service.fleet.member import Fleet, SensorStatus

__all__ = ["Fleet", "SensorStatus"]
