#!/usr/bin/env python3
"""Asks ptxas and `ptx2gfx check` about every form in the table and about near misses of each.

Forms with operands that the table leaves free (calls, textures, tensors) are left out,
and so are the spellings in MEANINGLESS.
With --arch, every accepted arithmetic form must also translate for those targets.
"""

from __future__ import annotations

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lib import forms

DIALECTS = [
    ("9.0", "sm_90a"),
    ("9.0", "sm_100a"),
    ("9.0", "sm_120a"),
    ("8.0", "sm_90"),
    ("7.8", "sm_89"),
    ("7.0", "sm_80"),
    ("6.5", "sm_75"),
    ("6.0", "sm_70"),
    ("5.0", "sm_60"),
]
REGISTER_TYPES = ["pred", "b8", "b16", "b32", "b64", "f32", "f64"]
CONSTANTS = {
    "cp.async": 16,
    "setmaxnreg": 64,
    "applypriority": 128,
    "discard": 128,
    "fence": 128,
    "tensormap.cp_fenceproxy": 128,
    "mma": 0,
    "st.bulk": 0,
}
LINES_IN_A_MODULE = 400

# ptxas 13.0 lets these through, though the ISA gives them no meaning. We refuse rather than guess.
MEANINGLESS = re.compile(
    "|".join(
        [
            r"(addc|subc|madc)\S*\.[us]16 ",
            r"fma\S*\.r[zmp]\S*\.bf16",
            r"testp\.f\d+ ",
            r"(mapa|getctarank)\S*\.s64 ",
            r"mma\S*\.(xor|and)\S*\.[us]4\.",
            r"wmma\.mma\S*\.m16n16k\d+\S*\.f64",
            r"fence\S*\.sync_restrict\S*\.mbarrier_init",
            r"atom\S* ([^,]+, ){3}",
            r"fence\.(proxy|mbarrier_init)\S*\.(global|shared::\w+|sync_restrict\S+) ",
            r"(st|red)\.async\S*\.(sys|gpu)\.",
            r"wmma\S*\.m8n8k(32|128)\S*\.f32 ",
            r"wmma\S*\.m16n16k8\.f64",
        ]
    )
)


@dataclass
class Assembler:
    command: list[str]
    version: str
    target: str

    def module(self, lines: list[str]) -> str:
        types = REGISTER_TYPES + ["b128"] * (self.version >= "8.3")
        registers = " ".join(f".reg .{name} %{name}_<130>;" for name in types)
        head = f".version {self.version} .target {self.target} .address_size 64 .entry k() {{ {registers} L:\n"
        return head + "".join(f"{line};\n" for line in lines) + "ret; }\n"

    def refusals(self, lines: list[str]) -> dict[str, str]:
        """The lines that it refuses, each with its message, which is empty after a crash."""
        with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
            file.write(self.module(lines))
            file.flush()
            run = subprocess.run([*self.command, file.name], capture_output=True, text=True)
        if not run.returncode:
            return {}
        blamed = re.findall(file.name + r"(?:, line |:)(\d+)(?:;|:\d+:) (?:error|fatal)\s*: (.*)", run.stderr)
        found = {lines[int(number) - 2]: text for number, text in blamed if 2 <= int(number) < len(lines) + 2}
        if found:
            return found | self.refusals([line for line in lines if line not in found])
        if len(lines) <= 1:
            return {line: run.stderr.strip() * (run.returncode > 0) for line in lines}
        return self.refusals(lines[: len(lines) // 2]) | self.refusals(lines[len(lines) // 2 :])


def operand_text(opcode: str, operand: forms.Operand, words: list[str]) -> str:
    fixed = {
        "m": "[%b64_0]",
        "l": "L",
        "i": str(CONSTANTS.get(opcode, int("sp" not in words or opcode != "wgmma.mma_async"))),
    }
    if opcode.startswith("tcgen05"):
        fixed["m"] = "[%b32_0]"
    if opcode.startswith("mbarrier.arrive") and "shared::cluster" in words:
        fixed["d"] = "_"
    if operand.role in fixed:
        return fixed[operand.role]
    names = [
        f"%{forms.register_type(operand.type, operand.role in 'DS')}_{index + 1}" for index in range(operand.count or 1)
    ]
    return ("{" + ", ".join(names) + "}" if operand.count else names[0]) + "|%pred_9" * operand.has_predicate


def instruction(form: forms.Form, words: list[str], like: list[str]) -> str:
    """`words` with operands that suit them or, failing that, with those that suit `like`."""
    try:
        operands = forms.operands_of(form, words)
    except (IndexError, StopIteration):
        operands = forms.operands_of(form, like)
    texts = [operand_text(form.opcode, operand, words) for operand in operands]
    if form.opcode == "wgmma.mma_async" and "sp" in words:
        texts = [text if text != "0" or index < 5 else "1" for index, text in enumerate(texts)]
    return f"{'.'.join([form.opcode, *words])} {', '.join(texts)}"


def near_misses(words: list[str], vocabulary: list[str]) -> list[list[str]]:
    """One modifier dropped, added or changed, or one type changed."""
    types = forms.types_in(words)
    modifiers = [word for word in vocabulary if word not in forms.type_bits() and word not in words]
    others = forms.types_in(vocabulary) + ["b32", "u16", "s64", "f16", "f32", "f64"]
    first_type = words.index(types[0]) if types else len(words)
    misses = [[*words[:first_type], modifier, *words[first_type:]] for modifier in modifiers]
    for index, word in enumerate(words):
        changes = [[other] for other in others] if word in types else [[], *([other] for other in modifiers)]
        misses += [[*words[:index], *change, *words[index + 1 :]] for change in changes]
    return misses


def all_lines(most: int, misses: int) -> list[str]:
    chance, lines = random.Random(0), []
    table = [form for form in forms.read_forms() if not form.has_free_operands]
    for form in table:
        vocabulary = sorted(
            {
                word
                for other in table
                if other.opcode == form.opcode
                for slot in other.slots
                for choice in slot
                for word in choice.split("+")
                if word
            }
        )
        spellings = form.spellings(most)
        lines += [instruction(form, words, words) for words in spellings]
        near = [(miss, words) for words in spellings if misses for miss in near_misses(words, vocabulary)]
        lines += [instruction(form, *pair) for pair in chance.sample(near, min(misses, len(near)))]
    return list(dict.fromkeys(lines))


def is_arithmetic(line: str) -> bool:
    table = forms.read_forms()
    first_other = next(index for index, form in enumerate(table) if form.opcode == "ld")
    return line.split(".")[0] in {form.opcode for form in table[:first_other]}


def disagreements(options: argparse.Namespace, version: str, target: str, lines: list[str]) -> list[str]:
    machine = target if int(target[3:].rstrip("a")) >= 75 else "sm_75"
    theirs = Assembler(["ptxas", "-O0", f"-arch={machine}", "-o", "/dev/null"], version, target).refusals(lines)
    ours = Assembler([options.tool, "check"], version, target).refusals(lines)
    found = [f"only ptxas refuses {line}: {text}" for line, text in theirs.items() if text and line not in ours]
    found += [
        f"only ptx2gfx refuses {line}: {text}"
        for line, text in ours.items()
        if line not in theirs and not MEANINGLESS.match(line)
    ]
    if options.arch and version == "9.0":
        accepted = [line for line in lines if line not in ours and is_arithmetic(line)]
        translator = Assembler([options.tool, "check", "-O0", "--verify", "--arch", options.arch], version, target)
        found += [f"no translation for {line}: {text}" for line, text in translator.refusals(accepted).items()]
    return [f"{version} {target}: {text}" for text in found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="build/ptx2gfx")
    parser.add_argument("--arch", metavar="GFX,...")
    parser.add_argument("--most", type=int, default=400, help="spellings of one form; beyond that it takes a sample")
    parser.add_argument("--misses", type=int, default=400, help="near misses of one form")
    options = parser.parse_args()
    if not shutil.which("ptxas"):
        print("skipped: ptxas is not installed")
        return 77

    jobs = []
    for version, target in DIALECTS:
        is_first = (version, target) == DIALECTS[0]
        lines = all_lines(options.most if is_first else 24, options.misses * is_first)
        if version < "8.3":
            lines = [line for line in lines if "%b128" not in line]
        jobs += [
            (version, target, lines[start : start + LINES_IN_A_MODULE])
            for start in range(0, len(lines), LINES_IN_A_MODULE)
        ]
    with ThreadPoolExecutor(2) as pool:
        found = [text for texts in pool.map(lambda job: disagreements(options, *job), jobs) for text in texts]
    print(*found, f"{len(found)} disagreements in {sum(len(job[2]) for job in jobs)} instructions", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
