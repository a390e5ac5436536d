"""Clocks for the benchmarks."""

import statistics
import subprocess
import sys
import time

import psutil


def seconds(work, repeats=3):
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments, repeats=1):
    """The seconds and the peak memory in GB of an `lsm` command."""
    peaks = [0]

    def run():
        process = psutil.Popen(
            [sys.executable, "-m", "lsm_core", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            peaks.append(process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0, arguments

    return seconds(run, repeats), max(peaks) / 1e9


def run_command(folder, method, repeats=1):
    return command("run", folder, "--out", folder.with_name("out"), "--scenario", method, repeats=repeats)
