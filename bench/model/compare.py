#!/usr/bin/env python3
"""Compares a profile with what an H100 measured.

usage: compare.py RECORDING.csv PROFILE.json...
Prints the error in time of each launch, the counters that are off, and a summary.
"""

import csv
import json
import statistics
import sys
from pathlib import Path

TIME, DRAM = "gpu__time_duration.sum", "dram__bytes_read.sum"
FLOPS = {f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum": 1 for op in ("fadd", "fmul", "dadd", "dmul")}
FLOPS |= {f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum": 2 for op in ("ffma", "dfma")}
Metrics = dict[str, float]


def recorded(path: Path) -> list[tuple[str, Metrics]]:
    """Takes a row for each launch, or one for each launch and metric."""
    rows = list(csv.DictReader(path.read_text().splitlines()))
    if "metric" not in rows[0]:
        return [(row["kernel"], {name: float(text) for name, text in row.items() if "__" in name}) for row in rows]
    launches: dict[str, Metrics] = {}
    for row in rows:
        launches.setdefault(row["kernel"], {})[row["metric"]] = float(row["value"])
    return list(launches.items())


def error(ours: float, card: float) -> float:
    return ours / card - 1 if card else float(ours != 0)


def misses(ours: Metrics, card: Metrics) -> dict[str, float]:
    """The worst error of each group of counters that is beyond its bound."""

    def worst(word: str) -> float:
        return max((error(ours[name], card[name]) for name in card if word in name), key=abs)

    flops = [sum(weight * side[name] for name, weight in FLOPS.items() if name in card) for side in (ours, card)]
    errors = {"requests": worst("t_requests"), "sectors": worst("t_sectors"), "flops": error(*flops)}
    errors["wavefronts"] = worst("wavefronts")
    return {group: value for group, value in errors.items() if abs(value) > (0.08 if group == "wavefronts" else 0.02)}


def main() -> None:
    launches = [launch for path in sys.argv[2:] for launch in json.loads(Path(path).read_text())["launches"]]
    times, reads, missed = [], [], 0
    for kernel, card in recorded(Path(sys.argv[1])):
        launch = next(launch for launch in launches if launch["kernel"] == kernel.split("<")[0])
        launches.remove(launch)
        ours = launch["metrics"]
        off = misses(ours, card)
        times.append(abs(error(ours[TIME], card[TIME])))
        reads.append(abs(error(ours[DRAM], card[DRAM])))
        missed += bool(off)
        others = [f"{error(ours[name], card[name]):+5.0%}" for name in (DRAM, "smsp__inst_executed.sum")]
        print(
            f"{kernel:28} {card[TIME] / 1e3:8.1f} us {error(ours[TIME], card[TIME]):+5.0%}",
            f"dram {others[0]} instructions {others[1]}",
            *(f"{group} {value:+.1%}" for group, value in off.items()),
        )
    within = sum(value <= 0.4 for value in times)
    print(f"time: median error {statistics.median(times):.1%}, {within} of {len(times)} within 40%")
    print(f"counters: {len(times) - missed} within bounds; DRAM reads: median error {statistics.median(reads):.1%}")


if __name__ == "__main__":
    main()
