"""Runs jobs on a Ray cluster. A job is one task, so it has one outcome however often Ray has to start it."""

import contextlib
import ipaddress
import itertools
import logging
import os
import signal
import socket
import sys
from collections.abc import Generator, Sequence
from typing import Any
from urllib.parse import urlsplit

from foothill import __version__
from foothill.errors import UsageError
from foothill.sdk import tree
from foothill.suite import local
from foothill.suite.job import Job, Outcome, Verdict
from foothill.suite.parcel import Parcel

_RETRIES = 3  # after the loss of a worker or a node; a program that fails is never run again
_MAX_SUBMITTED = 1000
_CONNECT_SECONDS = 5
_CANCEL_SECONDS = 10


def run(jobs: Sequence[Job], at_once: int | None, address: str, parcel: Parcel) -> Generator[Outcome, None, None]:
    """Yields outcomes as they come. Closing it ends the jobs that are left."""
    ray = _connect(address)
    waiting = iter(jobs)
    running: dict[Any, Job] = {}
    try:
        if not ray.cluster_resources().get("CPU"):
            print("foothill: the cluster has no CPU yet; waiting for a node to join", file=sys.stderr)
        task = ray.remote(num_cpus=1, max_retries=_RETRIES, scheduling_strategy="SPREAD")(_work)
        shipped = ray.put(parcel)
        while True:
            for job in itertools.islice(waiting, (at_once or _MAX_SUBMITTED) - len(running)):
                running[task.remote(__version__, job, shipped)] = job
            if not running:
                return
            [done], _ = ray.wait(list(running))
            job = running.pop(done)
            try:
                outcome = ray.get(done)
            except ray.exceptions.RayError as error:
                outcome = Outcome(job, Verdict.BROKEN, f"Ray reports {type(error).__name__}", output=str(error))
            yield outcome
    finally:
        for reference in running:
            ray.cancel(reference)
        if running:
            ray.wait(list(running), num_returns=len(running), timeout=_CANCEL_SECONDS)
        ray.shutdown()


def _work(version: str, job: Job, parcel: Parcel) -> Outcome:
    try:
        if version != __version__:
            raise UsageError(f"it has Foothill {__version__}, and not {version}")
        tree.ensure()  # on no job's clock
        return local.execute(job, parcel)
    except (UsageError, OSError) as error:
        return Outcome(job, Verdict.BROKEN, f"the worker {socket.gethostname()}: {error}")


def _connect(address: str) -> Any:
    host, port = _split(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # each try takes seconds at a port that is not the head's
    try:  # Ray itself would go on trying for minutes
        with socket.create_connection((host, port), _CONNECT_SECONDS) as probe:
            if ipaddress.ip_address(probe.getpeername()[0]).is_loopback:
                # Or else Ray aims a socket at a public address, to learn this machine's own.
                os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"no Ray cluster answers at {address}: {error}") from None
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs Ray. Install Foothill with its extra `ray`, or run `pip install ray`.") from None
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise UsageError(f"cannot join the Ray cluster at {address}: {error}") from None
    signal.signal(signal.SIGTERM, on_termination)  # Ray's handler would exit before the reports are written
    return ray


def _split(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname, parts.port
    raise UsageError(f"--ray takes the HOST:PORT of a cluster's head, as `ray start` prints it, not {address!r}")
