"""The package, unpacked somewhere else, serves a user's build."""

import os
from pathlib import Path

import harness
from harness import SAXPY, SAXPY_LAUNCH, SAXPY_RESULT
from lib import ROOT

LISTED = "saxpy for gfx1100\nsaxpy for gfx942\n"


class Installation(harness.TestCase):
    def test_package(self):
        self.command(ROOT / "packaging/build-deb", Path(harness.TOOL).parent)
        self.command("dpkg-deb", "-x", next(self.folder.glob("*.deb")), "root")
        prefix = self.folder / "root/usr"
        libraries = next(prefix.rglob("libptx2gfx.so")).parent
        environment = {
            **os.environ,
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(libraries),
            "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
        }

        def output(*words, **options):
            return self.command(*words, env=environment, **options).stdout

        self.assertEqual(output("ptx2gfx", "run", SAXPY, *SAXPY_LAUNCH), SAXPY_RESULT)
        self.assertTrue((prefix / "share/man/man1/ptx2gfx.1.gz").exists())
        self.assertEqual(list(libraries.glob("libcu*")), [])

        output("cmake", "-S", ROOT / "examples/cmake", "-B", "cmake", f"-DCMAKE_PREFIX_PATH={prefix}")
        output("cmake", "--build", "cmake")
        self.assertEqual(output("cmake/list_kernels"), LISTED)

        output("meson", "setup", "meson", ROOT / "examples/meson")
        output("ninja", "-C", "meson")
        self.assertEqual(output("meson/list_kernels"), LISTED)

        flags = output("pkg-config", "--cflags", "--libs", "ptx2gfx", "ptx2gfx-loader", "ptx2gfx-emulator").split()
        output("cc", "-Wall", "-Werror", ROOT / "examples/translate_and_launch.c", *flags)
        self.assertEqual(output("./a.out", input=SAXPY.read_text()), "42\n")

        exported = output("nm", "-D", "--defined-only", libraries / "libptx2gfx.so").splitlines()
        self.assertEqual([line for line in exported if "PTX2GFX_1.0" not in line], [])

        script = (
            f". {prefix}/share/bash-completion/completions/ptx2gfx; COMP_WORDS=(ptx2gfx compile); "
            "COMP_CWORD=2; _ptx2gfx ptx2gfx --keep compile; echo $COMPREPLY"
        )
        self.assertEqual(output("bash", "-c", script), "--keep-going\n")
