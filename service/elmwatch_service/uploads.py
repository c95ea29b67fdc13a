"""Uploaded captures: spooled to the data folder, then judged in a process of their own.

Whatever a file does to that process, the sensor and the other requests go on.
"""

import asyncio
import os
import shutil
from collections.abc import AsyncIterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import anyio
from anyio import to_process, to_thread

from elmwatch.model.bundle import SUFFIX, Bundle
from elmwatch_service.settings import Settings
from elmwatch_service.upload_worker import CaptureTooLarge, Findings, judge_upload

WORKERS = 2  # so that one large upload does not hold up the small ones
MOST_SPOOLED = 8
SPARE_BYTES = 64 << 20  # of the disk, left for the store
WRITE_BYTES = 4 << 20


class Busy(Exception):
    pass


class Uploads:
    def __init__(self, settings: Settings, spool: Path) -> None:
        self._settings = settings
        self._spool = spool
        self._workers = anyio.Semaphore(WORKERS)
        self._places = anyio.Semaphore(MOST_SPOOLED)
        shutil.rmtree(spool, ignore_errors=True)  # what a killed service left behind
        os.environ["PYTHONSAFEPATH"] = "1"  # or workers would import from the working folder

    async def judge(self, body: AsyncIterable[bytes], bundle: Bundle) -> Findings:
        if not self._places.value:
            raise Busy(f"{MOST_SPOOLED} captures are being judged. Send this one again shortly.")
        async with self._places:
            self._spool.mkdir(mode=0o700, exist_ok=True)
            folder = TemporaryDirectory(dir=self._spool)
            try:
                capture = Path(folder.name, "capture")
                await _save(body, capture)
                # The bundle in use, not its file, which may have changed since it was loaded.
                model = Path(folder.name, bundle.name + SUFFIX)
                await to_thread.run_sync(bundle.save, model)
                async with self._workers:
                    return await self._run_worker(capture, model)
            finally:
                await to_thread.run_sync(folder.cleanup)

    async def _run_worker(self, capture: Path, model: Path) -> Findings:
        most_bytes, seconds = self._settings.max_capture_bytes, self._settings.max_capture_seconds
        try:
            # Started outside the time limit, as anyio leaks a worker that is cancelled that early.
            await to_process.run_sync(os.getpid)
            with anyio.fail_after(seconds):
                return await to_process.run_sync(
                    judge_upload, capture, model, most_bytes, seconds, cancellable=True
                )
        except TimeoutError:
            raise CaptureTooLarge(
                f"The capture was not judged within {seconds:g} s. "
                "Use `elmwatch detect`, or raise max_capture_seconds."
            ) from None
        except anyio.BrokenWorkerProcess:
            raise OSError(
                "The process that judged the capture died, perhaps for lack of memory. "
                "Send it again."
            ) from None


async def _save(body: AsyncIterable[bytes], path: Path) -> None:
    """Each portion is written on a thread while the next arrives."""
    loop = asyncio.get_running_loop()
    with path.open("wb") as file, ThreadPoolExecutor(1) as writer:
        writing = loop.run_in_executor(writer, _write, file, [])
        chunks, size = [], 0
        async for chunk in body:
            chunks.append(chunk)
            size += len(chunk)
            if size >= WRITE_BYTES:
                await writing
                writing, chunks, size = loop.run_in_executor(writer, _write, file, chunks), [], 0
        await writing
        await loop.run_in_executor(writer, _write, file, chunks)


def _write(file: BinaryIO, chunks: list[bytes]) -> None:
    if shutil.disk_usage(file.name).free < SPARE_BYTES:
        raise OSError("The data folder's disk has no room for this capture. Free some of it.")
    file.writelines(chunks)
