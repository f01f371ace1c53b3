"""Kernels that LLVM 22 miscompiles when it is left to itself. The results follow from the PTX."""

import harness

OR_WITH_ONES_FROM_ANOTHER_BLOCK = """
ld.param.u64 %rd0, [out]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 8, %rd0;
mov.b64 %rd1, {%r0, -1}; ld.global.u64 %rd2, [%rd0];
again:
or.b64 %rd2, %rd2, %rd1; st.volatile.global.u64 [%rd0], %rd2;
ld.volatile.global.u64 %rd2, [%rd0]; add.u32 %r0, %r0, -1; setp.ge.s32 %p0, %r0, 0; @%p0 bra again;
"""
OR_WITH_A_TEST_THAT_ALWAYS_HOLDS = """
ld.param.u64 %rd0, [out]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 8, %rd0;
ld.global.u32 %r1, [%rd0]; setp.ne.u32 %p1, %r1, 0; setp.ne.u32 %p2, %r0, 1;
again:
@!%p2 bra done;
setp.ge.or.s32 %p1, %r1, -2147483648, %p1; add.u32 %r0, %r0, -1; setp.ge.s32 %p0, %r0, 0; @%p0 bra again;
done:
selp.u64 %rd1, 7, 3, %p1; st.global.u64 [%rd0], %rd1;
"""


class LlvmFaults(harness.TestCase):
    def expect(self, body, result):
        self.write("k.ptx", harness.HEAD + harness.kernel(body))
        launch = "--grid 1 --block 3 --buffer out=s64:3 --arg ptr:out --print out".split()
        for arch in ("gfx1100", "gfx942"):
            printed = self.tool("run", "k.ptx", "--device", "emulator", "--arch", arch, *launch).stdout
            self.assertEqual(printed, "out[0]: " + " ".join(map(str, result)) + "\n", arch)

    def test_or_with_ones_from_another_block(self):
        self.expect(OR_WITH_ONES_FROM_ANOTHER_BLOCK, [-(2**32) + thread for thread in range(3)])

    def test_or_with_a_test_that_always_holds(self):
        self.expect(OR_WITH_A_TEST_THAT_ALWAYS_HOLDS, [7, 3, 7])
