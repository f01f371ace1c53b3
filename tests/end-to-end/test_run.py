"""The command line of `run`: buffers, arguments and errors."""

import struct

import harness
from harness import HEAD, SAXPY, SAXPY_LAUNCH, SAXPY_RESULT, kernel

IDLE = ["idle.ptx", "--device", "interpreter", "--grid", "1", "--block", "1"]


class Run(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.write("idle.ptx", HEAD + kernel("", parameters=""))

    def printed(self, contents, *options):
        return self.tool("run", *IDLE, "--buffer", f"b={contents}", "--print", "b", *options).stdout

    def test_auto_says_what_it_took(self):
        run = self.tool("run", SAXPY, *SAXPY_LAUNCH)
        self.assertEqual(run.stdout, SAXPY_RESULT)
        self.assertIn("running on", run.stderr)

    def test_fills(self):
        self.assertEqual(self.printed("s8:3"), "b[0]: 0 0 0\n")
        self.assertEqual(self.printed("s16:3:-2,0x7fff"), "b[0]: -2 32767 -2\n")
        self.assertEqual(self.printed("f16:9:count"), "b[0]: 0 1 2 3 4 5 6 7\nb[8]: 8\n")
        self.assertEqual(self.printed("f32:1:0.1", "--print", "b:b32"), "b[0]: 0.1\nb[0]: 0x3dcccccd\n")
        self.assertEqual(self.printed("u64:4:random:7"), self.printed("u64:4:random:7"))
        self.assertNotEqual(self.printed("u64:4:random:7"), self.printed("u64:4:random:8"))

    def test_npy_keeps_type_and_shape(self):
        header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }".ljust(117) + "\n"
        file = b"\x93NUMPY\1\0" + struct.pack("<H", 118) + header.encode() + struct.pack("<4h", 1, -2, 3, 4)
        self.write("in.npy", file)
        self.assertEqual(self.printed("@in.npy", "--save", "b=out.npy"), "b[0]: 1 -2 3 4\n")
        self.assertEqual(self.read("out.npy"), file)
        self.write("short.npy", file[:-1])
        self.assertIn("does not match its shape", self.tool("run", *IDLE, "--buffer", "b=@short.npy", status=1).stderr)

    def test_struct_fields_are_aligned_and_padded(self):
        body = (
            "ld.param.u64 %rd1, [s+8]; ld.param.u8 %r1, [s]; ld.param.u32 %r2, [s+20]; "
            "st.global.v2.u32 [%rd1], {%r1, %r2};"
        )
        self.write("k.ptx", HEAD + kernel(body, parameters=".param .align 8 .b8 s[24]"))
        run = self.tool("run", "k.ptx", *"--grid 1 --block 1 --buffer b=u32:2:9 --arg u8:7,ptr:b --print b".split())
        self.assertEqual(run.stdout, "b[0]: 7 0\n")

    def test_wrong_arguments_show_the_signature(self):
        for wrong, reason in [
            ("u64:4", "8 bytes"),
            ("u8:4", "1 byte,"),
            ("u32:-1", "no u32 value"),
            ("ptr:z", "no --buffer"),
            ("4", "TYPE:VALUE"),
        ]:
            words = [wrong if word == "u32:4" else word for word in SAXPY_LAUNCH]
            self.assertRegex(self.tool("run", SAXPY, *words, status=2).stderr, rf"{reason}.*\n.*saxpy\(u32 ")
        self.assertIn(
            "takes 4 arguments, but --arg gives 5",
            self.tool("run", SAXPY, *SAXPY_LAUNCH, "--arg", "u8:1", status=2).stderr,
        )

    def test_clear_errors(self):
        self.assertIn("cannot read 'absent.ptx'", self.tool("run", "absent.ptx", *SAXPY_LAUNCH, status=1).stderr)
        self.assertIn(
            "did you mean 'saxpy'", self.tool("run", SAXPY, *SAXPY_LAUNCH, "--kernel", "saxpi", status=1).stderr
        )
        self.assertIn("1024", self.tool("run", SAXPY, *SAXPY_LAUNCH, "--block", "33,32", status=1).stderr)
        self.tool("compile", SAXPY, "--arch", "gfx942", "-o", "k.hsaco")
        run = self.tool("run", "k.hsaco", *SAXPY_LAUNCH, "--device", "emulator", "--arch", "gfx1100", status=1)
        self.assertRegex(run.stderr, "gfx942.*gfx1100")

    def test_without_a_gpu(self):
        if "gpu" in harness.DEVICES:
            self.skipTest("there is a GPU")
        self.assertIn("no AMD GPU", self.tool("run", SAXPY, *SAXPY_LAUNCH, "--device", "gpu", status=1).stderr)
        self.assertIn("no AMD GPU", self.tool("check", SAXPY, "--arch", "native", status=1).stderr)

    def test_endless_kernel_is_stopped_with_its_line(self):
        self.write("k.ptx", HEAD + kernel("AGAIN:\nnanosleep.u32 1; bra AGAIN;", parameters=""))
        for device in ("interpreter", "emulator"):
            run = self.tool(
                "run", "k.ptx", "--device", device, *"--grid 1 --block 1 --max-instructions 1M".split(), status=3
            )
            self.assertRegex(run.stderr, r"^k\.ptx:8:\d+: error: .*limit")

    def test_trace(self):
        trace = self.tool("run", SAXPY, *SAXPY_LAUNCH, "--trace-thread", "3").stdout
        self.assertRegex(trace, r"fma\.rn\.f32.*= 16 \(0x41800000\) <- .*= 3 \(0x40400000\)")
        line = trace.split(": fma")[0].split()[-1]
        self.assertEqual(
            self.tool("run", SAXPY, *SAXPY_LAUNCH, "--trace-thread", "all", "--trace-lines", line).stdout.count(";"), 4
        )
