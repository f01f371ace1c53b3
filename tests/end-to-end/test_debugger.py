"""`debug` and `diff`."""

import os
import pty
import re
import subprocess
import termios
import time

import harness

PTX = """.version 8.7
.target sm_90
.address_size 64
.func (.reg .f32 y) twice(.reg .f32 x)
{
add.f32 y, x, x;
ret;
}
.visible .entry test(.param .u64 out)
{
.reg .b32 %t; .reg .b64 %a; .reg .f32 %x, %y;
mov.u32 %t, %tid.x;
cvt.rn.f32.u32 %x, %t;
call (%y), twice, (%x);
ld.param.u64 %a, [out];
mad.wide.u32 %a, %t, 4, %a;
STORE:
st.global.f32 [%a], %y;
ret;
}
"""
LAUNCH = "k.ptx --grid 2 --block 4 --buffer out=f32:4 --arg ptr:out".split()


class Debugger(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.write("k.ptx", PTX)

    def expect(self, *dialogue):
        """Each step is a command, and a pattern for the start of its answer."""
        script = "".join(command + "\n" for command, _ in dialogue)
        answers = self.tool("debug", *LAUNCH, input=script).stdout.split("(ptx2gfx) ")[1:]
        for (command, pattern), answer in zip(dialogue, answers, strict=True):
            self.assertRegex(answer, f"^{re.escape(command)}\n{pattern}")

    def test_stepping_another_thread_through_a_call(self):
        self.expect(
            ("thread 3", r"Now in block \(0,0,0\) thread \(3,0,0\).*\n12\t"),
            ("next 2", "14\tcall"),
            ("step", "6\tadd"),
            ("bt", "#0 +twice at k.ptx:6\n#1 +test at k.ptx:14"),
            ("print x", r"x = 3 \(0x40400000\)"),
            ("finish", "15\t"),
            ("print %y", r"%y = 6 \(0x40c00000\)"),
        )

    def test_next_passes_over_a_call(self):
        self.expect(("next 3", "15\t"), ("finish", "error: "))

    def test_label_condition_warp_and_memory(self):
        self.expect(
            ("break STORE if %ctaid.x == 1", "Breakpoint 1: line 18"),
            ("continue", r"Breakpoint 1 in block \(1,0,0\)"),
            ("warp %y", "lane  0: 0 .*\nlane  1: 2 .*\nlane  2: 4 .*\nlane  3: 6 "),
            ("x/2f32 out+8", r"\[0\] = 4\n\[1\] = 6"),
            ("continue", "The kernel has ended"),
        )

    def test_watch(self):
        self.expect(("watch out+8 f32", "Watchpoint 1"), ("c", r".*is now 4, stored in .*thread \(2,0,0\)\n18\t"))

    def test_mistakes(self):
        self.expect(("p %none", "error: .*'%none'"), ("bogus", "error: .*'help'"), ("break 999", "error: .*'999'"))

    def test_commands_from_a_file(self):
        printed = self.tool("debug", *LAUNCH, "-x", self.write("commands", "thread 2\nnext\nprint %t\n"), "--batch")
        self.assertIn("%t = 2 ", printed.stdout)

    def test_history_on_a_terminal(self):
        ours, theirs = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "HOME": str(self.folder)}
        process = subprocess.Popen(
            [harness.TOOL, "debug", *LAUNCH], cwd=self.folder, env=environment, stdin=theirs, stdout=theirs
        )
        os.close(theirs)
        screen, deadline = b"", time.monotonic() + 20
        for keys in (b"print 41\n", b"\x10\x7f2\n", b"quit\n"):  # back in history, and change a digit
            while not screen.endswith(b"(ptx2gfx) "):
                screen += os.read(ours, 4096)
            while termios.tcgetattr(ours)[3] & termios.ICANON and time.monotonic() < deadline:
                time.sleep(0.01)
            os.write(ours, keys)
            screen += b"|"
        self.assertEqual(process.wait(60), 0)
        os.close(ours)
        self.assertIn(b"42 = 42", screen)


class Diff(harness.TestCase):
    def test_agreement(self):
        self.tool("diff", harness.SAXPY, *harness.SAXPY_LAUNCH, "--device", "emulator")

    def test_distance_in_ulps(self):
        """NVIDIA flushes this product, which the translation rounds up to the smallest normal number."""
        body = "ld.param.u64 %rd1, [out]; ld.global.v2.f32 {%f0, %f1}, [%rd1];\nmul.rn.ftz.f32 %f0, %f0, %f1;\n"
        self.write("k.ptx", harness.HEAD + harness.kernel(body + "st.global.f32 [%rd1], %f0;"))
        launch = (
            "k.ptx --grid 1 --block 1 --buffer b=f32:2:0x1p-126,0x1.fffffep-1 --arg ptr:b --device emulator".split()
        )
        outcome = self.tool("diff", *launch, status=3)
        self.assertRegex(outcome.stdout + outcome.stderr, r"(?s)b\[0\]: 0 .*8388608 ULP.*k\.ptx:9:")
        self.tool("diff", *launch, "--ulps", 8388608)
        self.tool("diff", *launch, "--exact-ftz")
