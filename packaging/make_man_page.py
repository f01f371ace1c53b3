"""Prints the man page, made from what the program's --help says."""

import subprocess
import sys


def ask(*words: str) -> str:
    return subprocess.check_output([sys.argv[1], *words], text=True, stdin=subprocess.DEVNULL)


def section(title: str, text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-").replace("\n", "\n\\&")
    return f".SH {title}\n.nf\n{escaped}\n.fi"


def main() -> None:
    overview = ask("--help")
    print(f'.TH PTX2GFX 1 "" "{ask("--version").split(" (")[0]}"')
    print(".SH NAME\nptx2gfx \\- translate NVIDIA PTX into AMDGPU code objects")
    print(section("SYNOPSIS", overview))
    for command in (line.split()[0] for line in overview.splitlines() if line.startswith("  ")):
        print(section(command.upper(), ask(command, "--help")))
    print(".SH TARGETS\n" + ", ".join(ask("--targets").split()))


if __name__ == "__main__":
    main()
