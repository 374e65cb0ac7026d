"""Run servers of Redis's protocol on loopback, and load them with redis-benchmark."""

from __future__ import annotations

import csv
import math
import os
import random
import shutil
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness import BenchError
from races import Command

HOST = "127.0.0.1"
CLIENT_CORE, SERVER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
PATIENCE = 30  # seconds for a process to get ready

# redis-benchmark replaces __rand_int__ with a new number in each request. The data
# reaches a steady size, because whatever one request adds, another removes or replaces.
REQUESTS = [
    "SET key:__rand_int__ {value}",
    "GET key:__rand_int__",
    "INCR counter:__rand_int__",
    "LPUSH list {value}",
    "LRANGE list 0 3",
    "RPOP list",
    "HSET hash:__rand_int__ field {value}",
    "HGET hash:__rand_int__ field",
    "SADD set member:__rand_int__",
    "SREM set member:__rand_int__",
    "ZADD ranking __rand_int__ member:__rand_int__",
    "ZSCORE ranking member:__rand_int__",
]


@dataclass(frozen=True)
class Load:
    clients: int
    pipeline: int  # requests that a client sends before it waits
    batches: int  # pipelines in one run
    keys: int
    value: str


def start(command: Command, core: int, log: Path) -> subprocess.Popen[bytes]:
    with log.open("w") as output:
        return subprocess.Popen(
            command,
            stdout=output,
            stderr=output,
            preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        )


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int

    def is_listening(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex((HOST, self.port)) == 0

    def processor_time(self) -> float:
        """User and system time together, since the kernel only estimates each part."""
        # This is the clock that clock_getcpuclockid() returns, which Python lacks.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def start_load(self, load: Load, request: str, core: int) -> subprocess.Popen[str]:
        options = f"--csv -h {HOST} -p {self.port} -c {load.clients} -r {load.keys}"
        options += f" -P {load.pipeline} -n {load.batches * load.pipeline}"
        words = request.format(value=load.value).split()
        return subprocess.Popen(
            ["redis-benchmark", *options.split(), *words],
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        )


def finish_load(client: subprocess.Popen[str]) -> float:
    """Return the 99th percentile of latency, in milliseconds."""
    rows = list(csv.DictReader(client.communicate()[0].splitlines()))
    if client.returncode or len(rows) != 1:
        raise BenchError(f"{client.args!r} failed")
    return float(rows[0]["p99_latency_ms"])


@contextmanager
def serving(program: str | Path, arguments: Sequence[str]) -> Iterator[Server]:
    """Run a server until the block ends. `{port}` in an argument names its port."""
    with socket.socket() as spare:
        spare.bind((HOST, 0))
        port = spare.getsockname()[1]
    words = [word.replace("{port}", str(port)) for word in arguments]
    log = Path(f"{program}.log")
    with start([program, *words], SERVER_CORE, log) as process:
        try:
            server, deadline = Server(process, port), time.monotonic() + PATIENCE
            while not server.is_listening():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"{log.read_text()}{program} did not start")
                time.sleep(0.01)
            yield server
        finally:
            process.terminate()
    if process.returncode:
        raise BenchError(f"{log.read_text()}{program} ended with {process.returncode}")


def train(program: Path, arguments: Sequence[str], load: Load) -> None:
    with serving(program, arguments) as server:
        for request in REQUESTS * 3:
            finish_load(server.start_load(load, request, CLIENT_CORE))


def race_servers(
    programs: Sequence[str], arguments: Sequence[str], load: Load
) -> dict[str, float]:
    """Return the processor time that each server takes for the same requests.

    As in races.py, new copies run at once on one core. The clients run there too, so
    that no server pays for waking another core.
    """
    order = random.sample(programs, len(programs))
    with tempfile.TemporaryDirectory(dir=".") as folder, ExitStack() as stack:
        copies = [shutil.copy(name, f"{folder}/{n}") for n, name in enumerate(order)]
        servers = [stack.enter_context(serving(copy, arguments)) for copy in copies]
        before = [server.processor_time() for server in servers]
        for request in REQUESTS:
            clients = [each.start_load(load, request, SERVER_CORE) for each in servers]
            for client in clients:
                finish_load(client)
        after = [server.processor_time() for server in servers]
    return {name: end - begin for name, begin, end in zip(order, before, after)}


@dataclass
class Service:
    """What one server took for a series of runs."""

    latencies: list[float] = field(default_factory=list)  # the p99 of each run
    server_time: float = 0
    recorder_time: float = 0  # from its start until it has written the profile

    def latency_change(self, other: Service) -> tuple[float, float]:
        """Return the geometric mean over pairs of runs, and its standard error."""
        logs = [math.log(a / b) for a, b in zip(self.latencies, other.latencies)]
        error = statistics.stdev(logs) / len(logs) ** 0.5
        return math.expm1(statistics.mean(logs)), error


def is_sampling(pid: int) -> bool:
    try:
        files = [os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()]
    except FileNotFoundError:
        return False
    return any("perf_event" in name for name in files)


@contextmanager
def recording(
    command: Command, server: Server, log: Path, service: Service
) -> Iterator[None]:
    # The recorder shares the server's core, so that it delays the server and not the
    # client, which stands for other machines.
    with start([*command, f"--pid={server.process.pid}"], SERVER_CORE, log) as recorder:
        try:
            deadline = time.monotonic() + PATIENCE
            while not is_sampling(recorder.pid):
                if recorder.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"{log.read_text()}the recording did not start")
                time.sleep(0.01)
            yield
        finally:
            recorder.send_signal(signal.SIGINT)
        if recorder.returncode is None:
            _, recorder.returncode, usage = os.wait4(recorder.pid, 0)
            service.recorder_time = usage.ru_utime + usage.ru_stime
    if recorder.returncode:
        raise BenchError(f"{log.read_text()}the recording failed")


def serve_in_turns(
    program: Path,
    arguments: Sequence[str],
    recorders: Mapping[str, Command | None],
    load: Load,
    seconds: float,
) -> dict[str, Service]:
    """Start a server for each name, and give each about `seconds` of load.

    The servers take turns in short runs, so that a change in the machine's speed
    reaches all of them. A server's recorder, if it has one, stays attached throughout
    and reports to NAME.report.
    """
    services = {name: Service() for name in recorders}
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(serving(program, arguments)) for name in recorders
        }
        for name, server in servers.items():
            if command := recorders[name]:
                log = Path(f"{name}.report")
                stack.enter_context(recording(command, server, log, services[name]))
        end = time.monotonic() + seconds * len(servers)
        while time.monotonic() < end:
            for request in REQUESTS:
                for name in random.sample([*servers], len(servers)):
                    server, service = servers[name], services[name]
                    before = server.processor_time()
                    client = server.start_load(load, request, CLIENT_CORE)
                    service.latencies.append(finish_load(client))
                    service.server_time += server.processor_time() - before
    return services
