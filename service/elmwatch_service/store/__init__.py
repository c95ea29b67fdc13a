"""Incidents, mutes and readers' places, in one SQLite file.

Detection writes to the store and never waits for a reader. Event streams, outputs and the fleet
publisher each follow it at their own pace, so one that was away catches up.
"""

from elmwatch_service.store.database import StoreError
from elmwatch_service.store.incidents import Store
from elmwatch_service.store.rows import Origin, Status, StoredIncident

__all__ = ["Origin", "Status", "Store", "StoreError", "StoredIncident"]
