import os
import signal
import socket
import sys

import dask
import numpy as np
import pytest
from distributed import LocalCluster, SchedulerPlugin

from elmwatch.errors import InputError
from elmwatch_trainer import jobs
from elmwatch_trainer.options import Options
from elmwatch_trainer.training import train_bundle


def local_cluster(workers):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **loopback)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


class Watcher(SchedulerPlugin):
    """Notes where jobs are sent, and can kill the worker that has just been sent the nth."""

    def __init__(self, cluster, kill_at=None):
        self.cluster, self.kill_at, self.sent_to = cluster, kill_at, []
        cluster.scheduler.add_plugin(self)

    def transition(self, key, start, finish, *_, **__):
        if finish == "processing":
            worker = self.cluster.scheduler.tasks[key].processing_on
            self.sent_to.append((key, worker.address))
            if len(self.sent_to) == self.kill_at:
                os.kill(self.cluster.workers[worker.name].pid, signal.SIGKILL)


def bundle_bytes(flows, folder, **options):
    inputs = flows.drop("label")
    arrays = inputs.to_numpy().T.astype(np.float32), flows["label"].to_numpy()
    options = Options(per_attack=True, max_neurons=60, **options)
    train_bundle(*arrays, inputs.columns, options).save(folder / "model.elm")
    return (folder / "model.elm").read_bytes()


def copies_sent(cluster):
    return sum(event["action"] == "scatter" for _, event in cluster.scheduler.get_events("all"))


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_two_workers_give_the_local_bundle_and_get_the_data_once(cluster, flows, tmp_path, recipe):
    watcher, before = Watcher(cluster), copies_sent(cluster)
    spread = bundle_bytes(flows, tmp_path, recipe=recipe, scheduler=cluster.scheduler_address)
    assert spread == bundle_bytes(flows, tmp_path, recipe=recipe)
    assert len({worker for _, worker in watcher.sent_to}) == 2
    assert copies_sent(cluster) == before + 1


def test_compare_prints_the_same_from_a_cluster(cluster, run, table, tmp_path):
    watcher = Watcher(cluster)
    command = "compare", table, "--label", "label", "--runs", 2, "--iterations", 2, "--rows", 100
    local = run(*command, cwd=tmp_path)
    spread = run(*command, "--scheduler", cluster.scheduler_address, cwd=tmp_path)
    assert "bloeo" in local.stdout and spread.stdout == local.stdout
    assert len(watcher.sent_to) >= 16


def test_a_killed_workers_job_is_run_again_to_the_same_bundle(cluster, flows, tmp_path):
    watcher = Watcher(cluster, kill_at=3)
    spread = bundle_bytes(flows, tmp_path, scheduler=cluster.scheduler_address)
    assert spread == bundle_bytes(flows, tmp_path)
    lost_job = watcher.sent_to[2][0]
    assert len({worker for job, worker in watcher.sent_to if job == lost_job}) == 2


@pytest.mark.parametrize("retries", [0, 3], ids=["scheduler gives up", "data is lost"])
def test_a_job_that_keeps_killing_workers_ends_with_a_message(retries):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": retries}),
        local_cluster(2) as cluster,
        pytest.raises(InputError, match="lost"),
        jobs.scheduler(cluster.scheduler_address),
    ):
        jobs.run_jobs(lambda _, status: os._exit(status), [1], np.zeros(3), "Crashing")


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("elmwatch_trainer.cluster.PATIENCE", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach .* {address}"), jobs.scheduler(address):
            pass


def test_a_scheduler_without_workers_says_how_to_start_them(monkeypatch):
    monkeypatch.setattr("elmwatch_trainer.cluster.PATIENCE", 2)
    with (
        local_cluster(0) as cluster,
        pytest.raises(InputError, match="dask worker tcp://"),
        jobs.scheduler(cluster.scheduler_address),
    ):
        pass


def test_a_missing_extra_says_how_to_install_it(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(InputError, match=r"pip install '\.\[cluster\]'"),
        jobs.scheduler(cluster.scheduler_address),
    ):
        pass
