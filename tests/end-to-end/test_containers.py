"""Inputs as nvcc builds them. corpus/containers/README.md says how."""

import json

import harness
from harness import SAXPY_LAUNCH, SAXPY_RESULT

CONTAINERS = harness.CORPUS / "containers"


class Containers(harness.TestCase):
    def test_each_compression(self):
        for name in ("zstd", "lz4", "none"):
            path = CONTAINERS / f"{name}.fatbin"
            self.assertEqual(self.tool("run", path, *SAXPY_LAUNCH).stdout, SAXPY_RESULT)
            self.assertEqual(
                [image["compression"] for image in json.loads(self.tool("info", path, "--json").stdout)["images"]],
                [name],
            )

    def test_newest_variant_that_translates(self):
        path = CONTAINERS / "variants.fatbin"
        self.assertIn("took the PTX for compute_80", self.tool("compile", path, "--arch", "gfx942", "-o", "out").stderr)
        self.tool("check", path, "--arch", "gfx942", "--ptx-variant", "compute_90", status=1)
        self.assertIn(".target sm_75", self.tool("extract", path, "--ptx-variant", "compute_75").stdout)

    def test_machine_code_only(self):
        self.assertIn("code=compute_", self.tool("check", CONTAINERS / "cubin.fatbin", status=1).stderr)

    def test_object_and_archive_link_into_a_bundle(self):
        self.command("ar", "rc", "libcallee.a", CONTAINERS / "callee.o")
        self.tool("compile", CONTAINERS / "caller.o", "libcallee.a", "--arch", "gfx1100,gfx942", "-o", "bundle")
        for arch in ("gfx1100", "gfx942"):
            run = self.tool(
                "run",
                "bundle",
                "--device",
                "emulator",
                "--arch",
                arch,
                *"--grid 1 --block 3 --buffer b=s32:3 --arg ptr:b --print b".split(),
            )
            self.assertEqual(run.stdout, "b[0]: 0 7 14\n")

    def test_shared_library(self):
        self.command("cc", "-shared", CONTAINERS / "saxpy.o", "-o", "libsaxpy.so")
        self.assertEqual(self.tool("run", "libsaxpy.so", *SAXPY_LAUNCH).stdout, SAXPY_RESULT)

    def test_cut_short(self):
        whole = (CONTAINERS / "zstd.fatbin").read_bytes()
        for size in (8, 20, 90, len(whole) - 9):
            self.assertIn("cut.fatbin", self.tool("check", self.write("cut.fatbin", whole[:size]), status=1).stderr)
