"""Random kernels with more live values than there are registers, so that some are split and spilled
in the midst of divergent control flow."""

from __future__ import annotations

import itertools
import re

from .generator import Node, Place
from .launch import Launch
from .reuse import KEEP, Reuse

# Each kind has four registers of a group `#`: their type, how they start, a change, and how they end.
# The volatile accesses keep their starts from moving down.
BALLAST = {
    "varying": (
        "b32",
        "mad.lo.u32 r8, r8, 77, 5; st.volatile.v4.u32 [own_shared], {r8, r, r, r};"
        " ld.volatile.v4.u32 {#0, #1, #2, #3}, [own_shared];",
        "(mad.lo.u32 #1, #1, 3, r; xor.b32 R, r, #2;|st.v4.u32 [own_global], {#0, #1, #2, #3};"
        "|ld.v4.u32 {#0, #1, #2, #3}, [own_global+16];|ld.v2.u32 {#2, #3}, [own_shared+8];|mov.b64 D, {#3, #0};)",
        "mov.b32 t, X;",
    ),
    "uniform": (
        "b32",
        "mov.u32 t, %ctaid.x; mad.lo.u32 r7, r7, 77, t; mul.hi.u32 #0, r7, r7; mad.lo.u32 #1, #0, #0, r7;"
        " mul.hi.u32 #2, #1, r7; mad.lo.u32 #3, #2, #1, #0; add.u32 r7, r7, #3;",
        "(mad.lo.u32 #0, #0, 3, #1;|add.u32 R, #2, #3;"
        "|mad.lo.u32 r9, r9, #1, #0; xor.b32 r9, r9, #2; add.u32 r9, r9, #3;)",
        "mov.b32 t, X;",
    ),
    "predicate": (
        "pred",
        "mad.lo.u32 r8, r8, 77, 5; st.volatile.u32 [own_shared], r8;"
        + "".join(f" ld.volatile.u8 t, [own_shared+{i}]; setp.lt.u32 #{i}, t, 128;" for i in range(4)),
        "(xor.pred #0, #1, p;|and.pred P, #2, #3;|setp.lt.u32 #2, r, r;)",
        "selp.b32 t, 1, 0, X;",
    ),
}
# LLVM loads these again where it needs them, rather than spill them.
ARGUMENTS = (
    "b32",
    "ld.param.v4.u32 {#0, #1, #2, #3}, [words+OFFSET];",
    "(xor.b32 R, #0, #1;|add.u32 R, #2, #3;|mad.lo.u32 r9, r9, #1, #0; xor.b32 r9, r9, #2; add.u32 r9, r9, #3;"
    "|mad.lo.u32 r9, r9, 0x12345, 0x7654321;)",
    "mov.b32 t, X;",
)


class Pressure(Reuse):
    ballast = BALLAST
    most_groups = {"varying": 48, "uniform": 32, "predicate": 20}

    def draw_roots(self) -> tuple[list[Node], list[Node]]:
        self.groups = [
            (kind, f"{self.name()}_")
            for kind, most in self.most_groups.items()
            for _ in range(self.chance.randint(1, most))
        ]
        self.chance.shuffle(self.groups)
        function, body = super().draw_roots()
        declarations = " ".join(f".reg .{self.ballast[kind][0]} {group}<4>;" for kind, group in self.groups)
        starts = "\n".join(self.spell(self.ballast[kind][1]).replace("#", group) for kind, group in self.groups)
        ends = [
            Node(" ".join(f"{self.ballast[kind][3]} {KEEP}".replace("X", f"{group}{i}") for i in range(4)))
            for kind, group in self.groups
        ]
        return function, [Node(f"{declarations} mov.u32 r7, 12345;\n{starts}\n{{}}{{}}", [body, ends])]

    def statements(self, place: Place, count: int) -> list[Node]:
        nodes = super().statements(place, count)
        for _ in range(self.chance.choice([0, 1, 2, 8]) * place.may_call):  # only the kernel has the ballast
            kind, group = self.chance.choice(self.groups)
            position = self.chance.randint(0, len(nodes))
            nodes.insert(position, Node(self.spell(self.ballast[kind][2]).replace("#", group)))
        return nodes


class Arguments(Pressure):
    """Its uniform values are the kernel's arguments."""

    ballast = BALLAST | {"uniform": ARGUMENTS}
    most_groups = Pressure.most_groups | {"predicate": 8}

    def launch(self) -> Launch:
        kernel = super().launch()
        count, offsets = 4 * self.most_groups["uniform"], itertools.count(0, 16)
        kernel.ptx = re.sub("OFFSET", lambda _: str(next(offsets)), kernel.ptx)
        kernel.ptx = kernel.ptx.replace(" together)", f" together, .param .align 16 .b8 words[{4 * count}])")
        kernel.arguments.append(",".join(f"u32:{(index + 1) * 2654435761 % 2**32}" for index in range(count)))
        return kernel
