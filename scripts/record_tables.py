#!/usr/bin/env python3
"""Fills in the results of instruction tables, by running them on an NVIDIA GPU of sm_90."""

from __future__ import annotations

import argparse
import itertools
from pathlib import Path

from lib import nvidia, tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="rewritten in place; only their opening comments are kept")
    gpu = nvidia.Gpu()
    for path in parser.parse_args().files:
        text = path.read_text()
        found = tables.parse(text)
        for batch in tables.batches(found):
            for table, row, results in batch.rows(gpu.run(batch.launch("sm_90"))):
                table.results[row] = results
        opening = itertools.takewhile(lambda line: line.startswith("#"), text.splitlines(True))
        path.write_text("\n".join(["".join(opening), *(table.text() for table in found)]).lstrip())


if __name__ == "__main__":
    main()
