"""`score --scheduler` on a Dask cluster on loopback, which shares its cores with the client."""

from collections.abc import Iterator

from benchmarks.bench import SPAMFILTER, Bench, Row
from tests.cluster import dask_cluster

COLUMNS = ("200,000 raw messages", "Messages a second", "Against one worker", "Rows")


def rows(bench: Bench) -> Iterator[Row]:
    mbox = bench.mbox("ten-times", bench.raw_messages * 10)
    command = [SPAMFILTER, "score", mbox, "--model", bench.model(), "--format", "jsonl"]
    bench.run(command)
    local, seconds = bench.output.read_bytes(), []
    for workers in (1, 2):
        with dask_cluster(bench.folder, workers) as (address, _):
            seconds.append(bench.run([*command, "--scheduler", address]).seconds)
        yield (
            "One worker" if workers == 1 else "Two workers",
            f"{200_000 / seconds[-1]:,.0f}",
            f"{seconds[0] / seconds[-1]:.2f}x",
            "equal a local run's" if bench.output.read_bytes() == local else "DIFFERENT",
        )
    mbox.unlink()
