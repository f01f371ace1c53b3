"""A seeded slice of the random kernels."""

import sys

import harness
from lib import ROOT


class RandomKernels(harness.TestCase):
    def test_all_ways_agree(self):
        ways = ",".join(["interpreter -O0", *harness.DEVICES])
        script = ROOT / "scripts/random_kernels.py"
        outcome = self.command(sys.executable, script, "--tool", harness.TOOL, "--count", 50, "--ways", ways)
        self.assertEqual(outcome.stdout, "0 of 50 kernels failed\n")
