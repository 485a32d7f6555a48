"""A real Dask scheduler and workers, on loopback."""

import subprocess
import sys
from contextlib import contextmanager

from distributed import Client


@contextmanager
def dask_cluster(folder, workers):
    """Yield the scheduler's address and the workers' processes."""
    dask, file = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    file.unlink(missing_ok=True)
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", file]
    commands = [[*dask, "scheduler", "--port", "0", *shared]]
    commands += [[*dask, "worker", "--nthreads", "1", "--no-nanny", *shared]] * workers
    processes = [subprocess.Popen(c, cwd=folder, stderr=subprocess.DEVNULL) for c in commands]
    try:
        with Client(scheduler_file=file, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
