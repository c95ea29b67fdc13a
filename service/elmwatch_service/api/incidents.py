"""Reading incidents: by page, one by one, as a timeline and as they happen."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, HTTPException, Query
from sse_starlette import EventSourceResponse, ServerSentEvent

from elmwatch_service.api.common import TheService
from elmwatch_service.store import Store, StoredIncident, search

LARGEST_CHANGE = 10**18

router = APIRouter(prefix="/v1", tags=["Incidents"])


def found(incident: StoredIncident | None) -> StoredIncident:
    if incident is None:
        raise HTTPException(404, "There is no such incident. It may have made way for newer ones.")
    return incident


@router.get("/incidents")
def list_incidents(service: TheService, wanted: Annotated[search.Search, Query()]) -> search.Page:
    """The incidents that match every filter given, newest first."""
    service.posted.flush()  # so that a client sees the effect of all that it has posted
    return search.find_page(service.store.database, wanted)


@router.get("/incidents/{id}")
def get_incident(service: TheService, id: str) -> StoredIncident:
    """One incident, as it stands now."""
    return found(service.store.get(id))


@router.get("/timeline")
def get_timeline(service: TheService, wanted: Annotated[search.Filter, Query()]) -> search.Timeline:
    """Counts of incidents by minute, hour or day. The span is at most a week unless given."""
    return search.timeline(service.store.database, wanted)


@router.get("/events", response_class=EventSourceResponse)
def follow_events(
    service: TheService,
    after: Annotated[int | None, Query(ge=0, le=LARGEST_CHANGE)] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_CHANGE)] = None,
) -> EventSourceResponse:
    """An `incident` event whenever one arrives, grows or changes status. Its id is `change`.

    The stream starts after `Last-Event-ID`, or else after `after`, or else now.
    """
    latest = service.store.latest().change
    start = next(change for change in (last_event_id, after, latest) if change is not None)
    # An id from the future belongs to a store that has since been replaced.
    return EventSourceResponse(_events(service.store, start if start <= latest else 0))


async def _events(store: Store, change: int) -> AsyncIterator[ServerSentEvent]:
    # The id alone, so that a client that is cut off before any event resumes from here.
    yield ServerSentEvent(id=str(change), retry=1000)
    with store.watch() as changed:
        while True:
            changed.clear()
            incidents = await asyncio.to_thread(store.changed_after, change)
            for incident in incidents:
                change = incident.change
                data = orjson.dumps(incident).decode()
                yield ServerSentEvent(data, event="incident", id=str(change))
            if not incidents:
                await changed.wait()
