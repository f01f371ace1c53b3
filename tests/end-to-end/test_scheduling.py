"""Independent thread scheduling: what it costs, and where it tests the launch or stops."""

import json
import struct

import harness
from harness import HEAD, kernel
from lib import launch

RANK = "mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ntid.x; mad.lo.u32 %r2, %r1, %r2, %r0;\n"
PLACE = "ld.param.u64 %rd1, [out]; mad.wide.u32 %rd2, %r2, 4, %rd1;\n"
STEPS = 60
EMULATED = [device for device in harness.DEVICES if device != "interpreter"]


def mix(factor):
    return f"mad.lo.u32 %r3, %r3, {factor}, %r2; xor.b32 %r3, %r3, %r0;\n" * STEPS


ROWS_IN_TWO_ARMS = HEAD + kernel(
    f"""{RANK}{PLACE} mov.u32 %r3, 1; and.b32 %r4, %r1, 1; setp.eq.u32 %p0, %r4, 0; @%p0 bra EVEN;
{mix(3)} shfl.sync.bfly.b32 %r5, %r3, 16, 31, -1; bra DONE;
EVEN: {mix(5)} shfl.sync.bfly.b32 %r5, %r3, 16, 31, -1;
DONE: st.global.u32 [%rd2], %r5;"""
)


def mixed(rank, width):
    value = 1
    for _ in range(STEPS):
        value = (value * (3 if rank // width % 2 else 5) + rank) % 2**32 ^ rank % width
    return value


class Scheduling(harness.TestCase):
    def describe(self, ptx, arch):
        return json.loads(self.tool("info", self.write("k.ptx", ptx), "--arch", arch, "--json").stdout)["kernels"][0]

    def test_a_kernel_that_tests_its_shape_is_right_for_all(self):
        self.assertIn("unusual shapes", self.describe(ROWS_IN_TWO_ARMS, "gfx942")["thread_scheduling"]["reason"])
        for device in harness.DEVICES:
            for width, rows in ((32, 3), (96, 1), (16, 6), (24, 4)):
                with self.subTest(device=device, width=width):
                    job = launch.Launch(ROWS_IN_TWO_ARMS, "test", [1], [width, rows], {"out": bytes(384)}, ["ptr:out"])
                    outcome = launch.run(harness.TOOL, job, [*launch.device_options(device), "--verify"])
                    self.assertEqual(outcome.failure, "")
                    expected = tuple(mixed(rank ^ 16, width) for rank in range(96))
                    self.assertEqual(struct.unpack("<96I", outcome.buffers["out"]), expected)

    def test_warps_leave_a_barrier_together_unless_shuffled(self):
        """As in ggml's softmax, no second barrier stands between a read and the next reduction's write."""
        body = f"""{RANK}{PLACE} .shared .u32 s[128]; mov.u32 %r3, s; xor.b32 %r4, %r2, 127;
            mad.lo.u32 %r5, %r2, 4, %r3; mad.lo.u32 %r6, %r4, 4, %r3; st.shared.u32 [%r5], %r2; bar.sync 0;
            ld.shared.u32 %r3, [%r6]; {mix(3)} st.shared.u32 [%r5], %r3; bar.sync 0;
            ld.shared.u32 %r7, [%r6]; st.global.u32 [%rd2], %r7;"""
        job = launch.Launch(HEAD + kernel(body), "test", [1], [128], {"out": bytes(512)}, ["ptr:out"])
        expected = list(range(128))
        for _ in range(STEPS):
            expected = [(value * 3 + (rank ^ 127)) % 2**32 ^ rank ^ 127 for rank, value in enumerate(expected)]
        for device in set(harness.DEVICES) & {"interpreter", "gfx1100", "gfx942"}:
            outcome = launch.run(harness.TOOL, job, launch.device_options(device))
            self.assertEqual(list(struct.unpack("<128I", outcome.buffers["out"])), expected, device)
            shuffled = [
                launch.run(harness.TOOL, job, [*launch.device_options(device), f"--shuffle={seed}"])
                for seed in (1, 1, 2, 3, 4)
            ]
            self.assertEqual({other.failure for other in shuffled}, {""}, device)
            self.assertEqual(shuffled[0], shuffled[1], device)
            self.assertTrue(any(other != outcome for other in shuffled), device)

    def test_a_gpu_cannot_be_shuffled(self):
        job = launch.Launch(HEAD + kernel(""), "test", [1], [1], {"out": bytes(4)}, ["ptr:out"])
        self.assertRegex(launch.run(harness.TOOL, job, ["--device=gpu", "--shuffle=1"]).failure, "^exit 2: .*not a GPU")

    def test_a_required_shape_needs_no_test(self):
        ptx = ROWS_IN_TWO_ARMS.replace("out)\n", "out) .reqntid 32, 3\n")
        self.assertIsNone(self.describe(ptx, "gfx1100")["thread_scheduling"])

    def test_code_outside_a_region_stays_uniform(self):
        lock = "AGAIN: atom.shared.cas.b32 %r4, [%r0], 0, 1; setp.ne.u32 %p0, %r4, 0; @%p0 bra AGAIN;"
        count = "COUNT: bar.sync 0; add.u32 %r5, %r5, 12345; setp.ne.u32 %p0, %r5, 0; @%p0 bra COUNT;"
        body = f"{RANK} {lock} st.volatile.shared.u32 [%r0], 0; mov.u32 %r5, %ctaid.x; {count}"
        self.assertRegex(self.assembly(HEAD + kernel(body), "gfx1100"), r"s_add\w+ s\d+,.* 0x3039")

    def test_lanes_that_meet_in_a_recursive_function_from_two_arms_stop_with_a_message(self):
        words = "--grid 1 --block 32 --buffer o=u32:192 --buffer a=u32:1024 --arg ptr:o --arg ptr:a".split()
        for device in EMULATED:
            path = harness.CORPUS / "examples/shuffle-in-recursion.ptx"
            outcome = self.tool("run", path, *launch.device_options(device), *words, status=3)
            self.assertEqual(outcome.stderr.count("threads meet in a recursive function"), 1)

    def test_a_lock_in_a_recursive_function(self):
        function = """.func count(.reg .u64 place, .reg .u32 depth) { .reg .u32 old; .reg .pred p;
setp.ne.u32 p, depth, 0; sub.u32 old, depth, 1; @p call count, (place, old);
AGAIN: atom.acquire.gpu.global.exch.b32 old, [place], 1; setp.ne.u32 p, old, 0; @p bra AGAIN;
ld.global.u32 old, [place+4]; add.u32 old, old, depth; st.global.u32 [place+4], old;
st.release.gpu.global.u32 [place], 0; ret; }
"""
        ptx = HEAD + function + kernel(RANK + PLACE + "and.b32 %r0, %r0, 3; call count, (%rd1, %r0);")
        job = launch.Launch(ptx, "test", [1], [72], {"out": bytes(8)}, ["ptr:out"])
        for device in harness.DEVICES:
            outcome = launch.run(harness.TOOL, job, [*launch.device_options(device), "--verify"])
            self.assertEqual(outcome, launch.Outcome("", {"out": struct.pack("<2I", 0, 18 * (0 + 1 + 3 + 6))}))
