"""Time and peak memory on generated logs of growing size, each step in a process of its own.

python benchmarks/growth.py [MILLIONS...]

"fit" reads a Parquet file and saves a model. "everyone" writes each user's top 10 from that model.
Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

GENERATE = "from nextwave.simulation import synthetic; synthetic({}).write_parquet('log.parquet')"
STEPS = {"fit": "fit log.parquet -o model", "everyone": "recommend model -o top.parquet"}
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


def measured(folder, *arguments):
    """The seconds and the peak GiB of one run of Python."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} ended with status {status}")
    return time.perf_counter() - start, usage.ru_maxrss * PEAK_UNIT / 2**30


def run(events):
    with tempfile.TemporaryDirectory() as folder:
        measured(folder, "-c", GENERATE.format(events))
        return {name: measured(folder, "-m", "nextwave", *s.split()) for name, s in STEPS.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("millions", nargs="*", type=float, default=[3, 30, 100])
    options = parser.parse_args()
    run(10_000)  # compiles
    for millions in options.millions:
        steps = run(int(millions * 1e6)).items()
        cells = (f"{name} {seconds:.1f} s, {peak:.1f} GiB" for name, (seconds, peak) in steps)
        print(f"{millions:g} million events", *cells, sep="; ", flush=True)
