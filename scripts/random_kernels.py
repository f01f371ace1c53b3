#!/usr/bin/env python3
"""Runs random kernels in several ways, and shrinks each on which they disagree."""

from __future__ import annotations

import argparse
import functools
import itertools
import math
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from lib import cases, launch, nvidia
from lib.convergence import Convergence
from lib.cuda_source import CudaSource
from lib.generator import Generator, Node
from lib.pressure import Arguments, Pressure
from lib.products import Products
from lib.reuse import Reuse

FAMILIES: dict[str, Callable[[int], Generator | Convergence | Products | CudaSource]] = {
    "mixed": Generator,
    "reuse": Reuse,
    "pressure": Pressure,
    "arguments": Arguments,
    "convergence": Convergence,
    "products": Products,
    "clang": functools.partial(CudaSource, "clang"),
    "nvcc": functools.partial(CudaSource, "nvcc"),
}
# What `--family all` draws from. It needs no compiler.
BLEND = ["mixed"] * 18 + ["reuse"] * 8 + ["convergence"] * 8 + ["products"] * 4 + ["pressure", "arguments"]
ANY_TARGET = "gfx*"

# docs/testing.md tells of these two faults of NVIDIA's compiler.
SECOND_REFERENCE = "interpreter -O0"
NO_ANSWER = f"NVIDIA's driver failed, and the reference was {SECOND_REFERENCE}"
COUNTING_BARRIER = "barrier.red.popc.u32 r"
TWO_ANSWERS = "NVIDIA's result changed with a barrier before barrier.red, and the second was the reference"


def run(options: argparse.Namespace, kernel: launch.Launch, way: str) -> launch.Outcome:
    device, *words = way.split()
    if device == "nvidia":
        return nvidia.run_apart(kernel, int(words[0].removeprefix("-O")) if words else 4, options.seconds)
    return launch.run(
        options.tool,
        kernel,
        [*launch.device_options(device), "--exact-ftz", "--verify", *words],
        seconds=options.seconds,
    )


def disagrees(options: argparse.Namespace, kernel: launch.Launch, way: str, expected: launch.Outcome) -> str:
    outcome = run(options, kernel, way)
    return outcome.failure or "a different result" * (not expected.failure and outcome.buffers != expected.buffers)


@functools.cache
def kindred_targets(tool: str) -> list[list[str]]:
    """Those whose names differ in the last digit alone get nearly the same code, and so share one chance."""
    names = subprocess.check_output([tool, "--targets"], text=True).split()
    return [list(kin) for _, kin in itertools.groupby(names, lambda name: name[:-1])]


def settle(options: argparse.Namespace, seed: int) -> tuple[str, list[str]]:
    """The seed's family and ways. In order, waves would hide an access that was moved past a barrier."""
    chance = random.Random(f"ways {seed}")
    family, target = chance.choice(BLEND), chance.choice(chance.choice(kindred_targets(options.tool)))
    ways = options.ways.replace(ANY_TARGET, target).split(",")
    return (
        family if options.family == "all" else options.family,
        [way + f" --shuffle={seed}" * way.startswith("gfx") for way in ways],
    )


def shrink(node: Node, still_fails: Callable[[], bool]) -> None:
    for body in node.children:
        for index in reversed(range(len(body))):
            child = body.pop(index)
            if not still_fails():
                body.insert(index, child)
                shrink(child, still_fails)


@dataclass
class Trial:
    failure: str = ""
    remark: str = ""  # on the reference


def ask_reference(options: argparse.Namespace, kernel: launch.Launch, way: str) -> tuple[launch.Outcome, str]:
    """What the kernel should give, and a remark where NVIDIA could not say it at once."""
    outcome = run(options, kernel, way)
    if not way.startswith("nvidia"):
        return outcome, ""
    if outcome.failure:
        return run(options, kernel, SECOND_REFERENCE), NO_ANSWER
    if COUNTING_BARRIER in kernel.ptx and outcome != run(options, kernel, SECOND_REFERENCE):
        # A barrier just before another changes nothing in PTX.
        again = replace(kernel, ptx=kernel.ptx.replace(COUNTING_BARRIER, f"barrier.sync 0; {COUNTING_BARRIER}"))
        if (second := run(options, again, way)) != outcome:
            return second, TWO_ANSWERS
    return outcome, ""


def try_seed(options: argparse.Namespace, deadline: float, seed: int) -> Trial | None:
    if time.monotonic() > deadline:
        return None
    family, (reference, *others) = settle(options, seed)
    generator = FAMILIES[family](seed)

    def expect() -> launch.Outcome:
        return ask_reference(options, generator.launch(), reference)[0]

    def still_fails(way: str) -> bool:
        return time.monotonic() < deadline and bool(disagrees(options, generator.launch(), way, expect()))

    whole = generator.launch()
    expected, remark = ask_reference(options, whole, reference)
    if expected.failure:
        return Trial(f"{family} {seed} has no reference: {expected.failure[:300]}")
    for way in others:
        if not (failure := disagrees(options, whole, way, expected)):
            continue
        if options.keep:
            for root in generator.roots:
                shrink(root, functools.partial(still_fails, way))
            cases.write(options.keep / f"random-{seed}.case", generator.launch(), expect())
        return Trial(f"{family} {seed}, {way}: {failure[:300]}", remark)
    return Trial("", remark)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="build/ptx2gfx")
    parser.add_argument("--family", choices=[*FAMILIES, "all"], default="mixed")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop drawing and shrinking after so many")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=30, help="for one run")
    parser.add_argument(
        "--ways",
        default="interpreter -O0,interpreter,gfx1100,gfx942",
        help="devices, each with any options; the first is the reference, and may be 'nvidia' or 'nvidia -O0'; "
        f"'{ANY_TARGET}' is a target that the seed draws",
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="shrink failures, and write them here as cases for the corpus"
    )
    options = parser.parse_args()

    attempt = functools.partial(try_seed, options, time.monotonic() + 60 * options.minutes)
    failures = 0
    remarks: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for trial in filter(None, pool.map(attempt, range(options.first, options.first + options.count))):
            if trial.failure:
                print(trial.failure, flush=True)
                failures += 1
            remarks[trial.remark] += 1
    for remark in filter(None, remarks):
        print(f"{remarks[remark]} times, {remark}")
    print(f"{failures} of {remarks.total()} kernels failed")
    return bool(failures) or remarks[NO_ANSWER] == remarks.total()


if __name__ == "__main__":
    sys.exit(main())
