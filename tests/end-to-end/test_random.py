"""A seeded slice of the random kernels."""

import sys

import harness
from lib import ROOT


class RandomKernels(harness.TestCase):
    def expect_agreement(self, family, count, first=0):
        ways = ",".join(["interpreter -O0", *harness.DEVICES])
        script = ROOT / "scripts/random_kernels.py"
        options = ["--tool", harness.TOOL, "--family", family, "--first", first, "--count", count, "--ways", ways]
        self.assertEqual(self.command(sys.executable, script, *options).stdout, f"0 of {count} kernels failed\n")

    def test_all_ways_agree(self):
        self.expect_agreement("mixed", 40)

    def test_work_that_is_repeated_around_loops(self):
        self.expect_agreement("reuse", 12)

    def test_spills_in_divergent_code(self):
        self.expect_agreement("pressure", 2)
        self.expect_agreement("arguments", 2)

    def test_threads_that_meet_from_different_places(self):
        self.expect_agreement("convergence", 20)

    def test_work_around_matrix_products(self):
        self.expect_agreement("products", 20)

    def test_cuda_source_through_clang(self):
        self.expect_agreement("clang", 8)

    def test_a_conversion_that_two_products_share_comes_before_both(self):
        self.expect_agreement("products", 1, first=4010384)

    def test_a_float_read_as_an_integer_is_carried_through_two_pieces(self):
        self.expect_agreement("mixed", 1, first=4029651)

    def test_a_comparison_in_a_loop_is_made_again_after_it(self):
        self.expect_agreement("mixed", 1, first=12039007)
