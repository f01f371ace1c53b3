"""The interpreter's order of threads: lockstep, reconvergence, progress, cores and `--shuffle`."""

import os
import struct

import harness

START = "ld.param.u64 %rd1, [out]; mov.u32 %r1, %tid.x; mad.wide.u32 %rd2, %r1, 4, %rd1;\n"
# Each lane takes its neighbour's value through shared memory, with no barrier.
EXCHANGE = """
mov.u32 %r4, slots; mad.lo.u32 %r5, %r1, 4, %r4; st.shared.u32 [%r5], %r2;
xor.b32 %r5, %r1, 1; mad.lo.u32 %r5, %r5, 4, %r4; ld.shared.u32 %r2, [%r5];
"""
STORE = "st.global.u32 [%rd2], %r2;"


class Interpreter(harness.TestCase):
    def words(self, body, grid, block, count, *options, functions="", **how):
        self.write("k.ptx", harness.HEAD + functions + harness.kernel(".shared .b32 slots[32];" + START + body))
        launch = f"--grid {grid} --block {block} --buffer b=u32:{count} --arg ptr:b --save b=b.bin".split()
        self.tool("run", "k.ptx", "--device", "interpreter", *launch, *options, **how)
        return list(struct.unpack(f"{count}I", self.read("b.bin")))

    def test_lanes_are_in_lockstep_again_after_a_loop_and_a_call(self):
        count = (
            ".func (.reg .b32 y) count(.reg .b32 x) { .reg .pred p; mov.u32 y, 0;\n"
            "MORE: setp.eq.u32 p, y, x; @p ret; add.u32 y, y, 1; bra MORE; }\n"
        )
        body = "call (%r2), count, (%r1);" + EXCHANGE + STORE
        expected = [lane ^ 1 for lane in range(32)]
        for options in (["-O0"], ["-O2"], ["--shuffle", 5]):
            self.assertEqual(self.words(body, 1, 32, 32, *options, functions=count), expected)
        self.assertEqual(self.words(body, 1, 32, 32, "--check", "races", functions=count, status=3), expected)

    def test_lanes_that_continue_early_wait_for_the_next_round(self):
        body = f"""
            mov.u32 %r2, %r1; mov.u32 %r3, 0; and.b32 %r6, %r1, 1; setp.eq.u32 %p1, %r6, 0;
            ROUND: setp.eq.u32 %p2, %r3, 3; @%p2 bra END;
            {EXCHANGE} add.u32 %r3, %r3, 1; @%p1 bra ROUND; add.u32 %r2, %r2, 100; bra ROUND;
            END: {STORE}"""
        self.assertEqual(self.words(body, 1, 2, 2, "-O0"), [101, 200])

    def test_values_that_change_places_in_a_loop(self):
        body = f"""
            mov.u32 %r2, 1; mov.u32 %r3, 2; mov.u32 %r4, 3;
            ROUND: mov.u32 %r5, %r2; mov.u32 %r2, %r3; mov.u32 %r3, %r4; mov.u32 %r4, %r5;
            setp.ne.u32 %p1, %r1, 0; sub.u32 %r1, %r1, 1; @%p1 bra ROUND; {STORE}"""
        self.assertEqual(self.words(body, 1, 4, 4), [2, 3, 1, 2])

    def test_blocks_wait_for_each_other_on_one_core_and_on_all(self):
        body = """
            setp.ne.u32 %p1, %r1, 0; @%p1 bra END; red.global.add.u32 [%rd1], 1;
            WAIT: ld.acquire.gpu.u32 %r2, [%rd1]; setp.lt.u32 %p1, %r2, 128; @%p1 bra WAIT;
            END: bar.sync 0; red.global.add.u32 [%rd1+4], 1;"""
        cores = os.sched_getaffinity(0)
        for allowed in ({min(cores)}, cores):
            words = self.words(body, 128, 64, 2, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
            self.assertEqual(words, [128, 128 * 64])

    def test_lanes_that_spin_yield_soon_although_they_repeat_a_store(self):
        body = """
            SPIN: atom.global.cas.b32 %r2, [%rd1+4], 0, 1; st.global.u32 [%rd2+8], 7; setp.ne.u32 %p1, %r2, 0;
            @%p1 bra SPIN;
            ld.volatile.u32 %r3, [%rd1]; add.u32 %r3, %r3, 1; st.volatile.u32 [%rd1], %r3;
            st.release.gpu.u32 [%rd1+4], 0;"""
        self.assertEqual(self.words(body, 1, 32, 34, "--max-instructions", 100000), [32, 0] + [7] * 32)

    def test_atomics_of_a_launch_that_is_long_enough_to_spread(self):
        self.assertEqual(self.words("red.global.add.u32 [%rd1], 1;", 16384, 128, 1), [16384 * 128])

    def test_a_narrow_division_ignores_what_idle_lanes_hold(self):
        """Their registers keep earlier, wider values, whose low halves are zero."""
        for operation, expected in (("div", 14), ("rem", 2)):
            steps = (
                "ld.volatile.global.u32 w#, [%rd1]; or.b32 w#, w#, 0x10000;",
                "st.volatile.shared.u32 slots[#], w#;",
                "setp.ne.u32 %p0, %r1, 0; @%p0 bra END;",
                "ld.volatile.global.u16 h#, [%rd1]; add.u16 h#, h#, 7;",
                "st.volatile.shared.u16 slots[#], h#;",
                f"{operation}.s16 h#, 100, h#; st.global.u16 [%rd1+4*#], h#;",
            )
            body = "".join(step.replace("#", str(i)) for step in steps for i in range(8))
            self.assertEqual(self.words(f".reg .b16 h<8>; .reg .b32 w<8>; {body} END:", 1, 32, 8), [expected] * 8)

    def test_shuffling_varies_the_order_repeatably(self):
        body = """
            mov.u32 %r3, %ctaid.x; mad.wide.u32 %rd2, %r3, 256, %rd2;
            atom.global.add.u32 %r2, [%rd1], 1; st.global.u32 [%rd2+4], %r2;"""
        orders = [self.words(body, 8, 64, 513, "--shuffle", seed)[1:] for seed in (1, 1, 2)]
        self.assertEqual(orders[0], orders[1])
        self.assertNotEqual(orders[0], orders[2])
        self.assertEqual(sorted(orders[0]), list(range(512)))
        self.assertTrue(any(orders[0][first] > orders[0][first + 32] for first in range(0, 512, 64)))
        self.assertEqual(self.words(body, 8, 64, 513)[1:], list(range(512)))
