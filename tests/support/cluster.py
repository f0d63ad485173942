"""A Dask scheduler and its workers, each a process of its own on 127.0.0.1, without a dashboard."""

import json
import os
import subprocess
import sys
import time

_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self._processes = []

    def __enter__(self):
        file = self._folder / "scheduler.json"
        try:
            self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
            self._await_log(0, "Scheduler at")
            self._until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        except BaseException:
            self.__exit__()
            raise
        self.address = json.loads(file.read_text())["address"]
        return self

    def add_workers(self, count=1, *, threads=2, preload=None, **environ):
        """Returns their processes, once they have joined."""
        options = ["--no-nanny", "--nthreads", threads, "--local-directory", self._folder]
        options += ["--preload", preload] if preload else []
        first = len(self._processes)
        workers = [self._start("worker", self.address, *options, **environ) for _ in range(count)]
        for number in range(first, first + count):
            self._await_log(number, "Registered to")
        return workers

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, kind, *options, **environ):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *_ON_LOOPBACK, *map(str, options)]
        with self._log(len(self._processes)).open("w") as log:
            process = subprocess.Popen(
                command, cwd=self._folder, env=os.environ | environ, stdout=log, stderr=log
            )
        self._processes.append(process)
        return process

    def _log(self, number):
        return self._folder / f"process-{number}.log"

    def _await_log(self, number, words):
        self._until(lambda: words in self._log(number).read_text())

    def _until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self._log(len(self._processes) - 1).read_text()
            time.sleep(0.05)
