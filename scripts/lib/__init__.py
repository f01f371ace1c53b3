"""What the scripts, tests and benchmarks share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAIN_TARGETS = ["gfx1030", "gfx1100", "gfx1201", "gfx90a", "gfx942", "gfx950"]
