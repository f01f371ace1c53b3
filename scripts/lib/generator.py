"""Random PTX kernels whose results are well defined.

A kernel is a tree of nodes, and stays well defined when any node is removed. A float never turns
into an integer by its bits, since the payload of a NaN is not defined.
"""

from __future__ import annotations

import math
import random
import re
import string
from dataclasses import dataclass, field
from pathlib import Path

from .launch import Launch
from .statements import ACCESSES, ARITHMETIC, EDGE_WORDS, EXCHANGE, IDIOMS, REDUCTIONS, REGISTERS, WARP, WHOLE_WARP

FRAME = string.Template(Path(__file__).with_name("frame.ptx.in").read_text())
OWN_BYTES = 32  # as the frame has it
REGISTER = r"(?<![\w.%])[rdhfgpiRDHFGP]\b"
RECURSION = "setp.ne.u32 q, depth, 0; sub.u32 t, depth, 1; @q call (d1), helper, (t, r1, d1, f1, l, s, o, c);"

# Gives every register a value, from r0, d0 and f0.
SPREAD = (
    "".join(
        f"mad.lo.u32 r{i}, r{i - 1}, {2654435761 + 2 * i}, {i}; shr.u32 t, r{i}, {i + 9}; xor.b32 r{i}, r{i}, t;\n"
        for i in range(1, 10)
    )
    + """mov.b64 d1, {r1, r2}; cvt.s64.s32 d2, r3; cvt.u16.u32 h0, r4; cvt.u16.u32 h1, r5;
cvt.rn.f32.s8 f1, r6; mov.b32 f2, r7; cvt.rn.f32.u16 f3, r8; cvt.f64.f32 g0, f1; cvt.rn.f64.s32 g1, r9;
setp.lt.s32 p0, r1, 0; setp.lt.s32 p1, r2, 0; setp.lt.s32 p2, r3, 0;"""
)

# A formula has three registers of each class, with names that start with x.
UNIFORM_LEAVES = ["ld.const.(u32|u32|s8|u16) X, [table+(0|4|8|12|16|20|24|28)];", "mov.u32 X, %ctaid.x;"]
LEAVES = ["mov.b32 X, r;", "ld.(u32|u32|s8|u8|s16) X, [own_global+(0|8|20|28)];"] * 2 + ["mov.u32 X, %tid.(x|y);"]
FORMULA_SPREAD = (
    "mov.b64 xd#, {xr#, xr0}; cvt.u16.u32 xh#, xr#; mov.b32 xf#, xr#; cvt.rn.f64.s32 xg#, xr#; "
    "setp.lt.s32 xp#, xr#, 9;"
)
AS_WORD = {
    "r": "mov.b32 t, X;",
    "d": "{ .reg .b32 high; mov.b64 {t, high}, X; mad.lo.u32 t, high, 77, t; }",
    "h": "cvt.u32.u16 t, X;",
    "f": "testp.number.f32 q, X; selp.b32 t, X, 7, q;",
    "g": "testp.number.f64 q, X; selp.b64 a, X, 7, q; shr.u64 a, a, 32; cvt.u32.u64 t, a;",
    "p": "selp.b32 t, 1, 0, X;",
}


def draw_shape(chance: random.Random) -> list[int]:
    """A block of up to 160 threads. More than half of these have whole warps only."""
    wants_whole_warps = chance.random() < 0.6
    while True:
        width = chance.choice([chance.randint(1, 130), 32 * chance.randint(1, 4), 2 ** chance.randrange(5), 24, 48])
        shape = [width, chance.choice([1, 1, 2, 3, 4, 5, 8]), chance.choice([1, 1, 1, 2, 3, 4])]
        if math.prod(shape) <= 160 and (math.prod(shape) % 32 == 0) == wants_whole_warps:
            return shape


@dataclass
class Node:
    """Each {} in the text takes one list of children."""

    text: str
    children: list[list[Node]] = field(default_factory=list)

    def __str__(self) -> str:
        pieces = self.text.split("{}")
        bodies = ["".join(map(str, body)) for body in self.children]
        return "".join(piece + body for piece, body in zip(pieces, [*bodies, "\n"], strict=True))


@dataclass
class Place:
    """What is known of the threads that run a statement together."""

    depth: int
    mask: str | None  # of the warp's lanes, if known
    has_whole_block: bool
    may_call: bool = True


class Generator:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.names = 0
        self.shape = draw_shape(self.chance)
        self.threads = math.prod(self.shape)
        self.whole_mask = "present" if self.threads % 32 else "-1"
        self.recurses = self.chance.random() < 0.3
        self.function, self.body = (Node("{}", [statements]) for statements in self.draw_roots())
        self.roots = [self.body, self.function, self.body]  # in the order of shrinking
        self.data = b"".join(self.word().to_bytes(4, "little") for _ in range(2 * self.threads * OWN_BYTES // 4))

    def draw_roots(self) -> tuple[list[Node], list[Node]]:
        """The statements of the called function, and those of the kernel."""
        function = self.statements(Place(1, None, False, False), 5)
        return function, self.statements(Place(3, self.whole_mask, True), self.chance.randint(4, 14))

    def register(self, name: str) -> str:
        return f"{name}{self.chance.randrange(REGISTERS[name][1])}"

    def word(self) -> int:
        return self.chance.choice([self.chance.getrandbits(32), self.chance.choice(EDGE_WORDS)])

    def choose(self, template: str) -> str:
        """Settles the choices and the constants."""
        text = re.sub(r"\(([^()]*\|[^()]*)\)", lambda match: self.chance.choice(str(match[1]).split("|")), template)
        return re.sub(r"(?<![\w.%])i\b", lambda _: self.chance.choice(["r", str(self.word())]), text)

    def spell(self, template: str, mask: str = "") -> str:
        text = re.sub(REGISTER, lambda match: self.register(match[0].lower()), self.choose(template))
        return re.sub(r"\bM\b", mask, text)

    def name(self) -> str:
        self.names += 1
        return f"n{self.names}"

    def statements(self, place: Place, count: int) -> list[Node]:
        kinds = [self.arithmetic] * 8 + [self.formulas] * 4 + [self.access] * 3 + [self.atomic]
        kinds += [self.choice, self.choice, self.loop, self.graph, self.switch] * (place.depth > 0)
        kinds += [self.warp] * 2 * bool(place.mask) + [self.call] * place.may_call
        kinds += [self.exchange, self.uniform_loop] * (place.has_whole_block and place.depth > 0)
        return [self.chance.choice(kinds)(place) for _ in range(count)]

    def inner(self, place: Place, mask: str | None = None, has_whole_block: bool = False) -> list[Node]:
        return self.statements(Place(place.depth - 1, mask, has_whole_block, place.may_call), self.chance.randint(1, 4))

    def arithmetic(self, _: Place) -> Node:
        template = self.chance.choice(ARITHMETIC)
        guard = self.chance.choice(["", "", "", "", "@p ", "@!p "]) * (";" not in template)
        return Node(self.spell(guard + template) + ";")

    def formulas(self, _: Place) -> Node:
        return Node("{}", [[self.formula() for _ in range(self.chance.randint(1, 6))]])

    def formula(self) -> Node:
        """A chain of instructions that mostly use each other's results. Only the last one is kept."""
        written = ["xr0"]

        def step(text: str) -> str:
            results = []

            def register(match: re.Match[str]) -> str:
                name = f"x{match[0].lower()}{self.chance.randrange(3)}"
                if match[0].isupper():
                    results.append(name)
                    return name
                latest = [earlier for earlier in written if earlier[1] == match[0]][-2:]
                return self.chance.choice(latest * 2 + [name])

            text = re.sub(REGISTER, register, text)
            written.extend(results)
            return text + ";"

        steps = []
        for _ in range(self.chance.randint(2, 9)):
            templates = self.chance.choice([IDIOMS, IDIOMS, ARITHMETIC])
            continuing = [text for text in templates if re.search(rf" {written[-1][1]}\b", text)]
            texts = self.choose(self.chance.choice(continuing or templates)).split("; ")
            steps.append(Node(" ".join(map(step, texts))))
        leaves = self.chance.choice([LEAVES, LEAVES + UNIFORM_LEAVES, UNIFORM_LEAVES])
        start = " ".join(f".reg .{kind} x{name}<3>;" for name, (kind, _) in REGISTERS.items()) + "\n"
        start += " ".join(self.spell(self.chance.choice(leaves)).replace("X", f"xr{i}") for i in range(3)) + "\n"
        start += " ".join(FORMULA_SPREAD.replace("#", str(i)) for i in range(3))
        total = self.spell("r")
        end = AS_WORD[written[-1][1]].replace("X", written[-1]) + f" mad.lo.u32 {total}, {total}, 31, t;"
        return Node(f"{{ {start}\n{{}}{end} }}", [steps])

    def access(self, _: Place) -> Node:
        kind, register, size = self.chance.choice(ACCESSES)
        space = self.chance.choice(["local", "shared", "global", "", "", "const"])
        start = {
            "": "selp.b64 a, own_(local|shared|global), own_(local|shared|global), p;",
            "const": "mov.u64 a, table;",
        }
        text = start.get(space, f"cvta.to.{space}.u64 a, own_{space};")
        if self.chance.random() < 0.5:
            text += f" and.b32 t, r, {16 // size - 1}; mad.wide.(u32|s32) a, t, {size}, a;"
        address, space = f"[a+{self.chance.randrange(0, 17, size)}]", f".{space}" * bool(space)
        if space == ".const" or self.chance.random() < 0.5:
            return Node(self.spell(f"{text} ld{space}.{kind} {register}, {address};"))
        return Node(self.spell(f"{text} st{space}.{kind} {address}, {register.lower().replace('t', 'r')};"))

    def atomic(self, place: Place) -> Node:
        if self.chance.random() < 0.85 or place.depth < 2:
            # A loop on an atomic's result may be a wait, and a recursive function cannot wait.
            choices = REDUCTIONS + [EXCHANGE] * (place.may_call or not self.recurses)
            return Node(self.spell(self.chance.choice(choices)))
        again = self.name()
        return Node(
            self.spell(
                f"{again}: atom.acquire.gpu.cas.b32 t, [common+16], 0, 1; setp.ne.u32 q, t, 0; @q bra {again};\n"
                "ld.u32 t, [common+20]; add.u32 t, t, r; st.u32 [common+20], t; st.release.gpu.u32 [common+16], 0;"
            )
        )

    def warp(self, place: Place) -> Node:
        if place.mask == "-1" and self.chance.random() < 0.1:
            other, done = self.name(), self.name()
            meet = "shfl.sync.bfly.b32 R, r, 3, 31, -1;"
            return Node(self.spell(f"@p bra {other}; {meet} bra {done};\n{other}: {meet}\n{done}:"))
        return Node(
            self.spell(self.chance.choice(WARP + WHOLE_WARP * 3 * (place.mask == "-1")), place.mask or "") + ";"
        )

    def call(self, _: Place) -> Node:
        return Node(
            self.spell(
                "and.b32 t, r, (0|1|3); call (D), helper, (t, r, d, f, own_local, own_shared, own_global, common);"
            )
        )

    def choice(self, place: Place) -> Node:
        other, done, taken, rest = (self.name() for _ in range(4))
        text = self.spell("mov.pred q, p;")
        if place.mask:
            text += f" .reg .b32 {taken}, {rest}; vote.sync.ballot.b32 {taken}, q, {place.mask};"
            text += f" xor.b32 {rest}, {taken}, {place.mask};"
        arms = [self.inner(place, place.mask and mask) for mask in (taken, rest)]
        return Node(f"{text} @!q bra {other};\n{{}}bra {done};\n{other}:\n{{}}{done}:", arms)

    def loop(self, place: Place) -> Node:
        left, again, done = (self.name() for _ in range(3))
        text = (
            f".reg .b32 {left}; and.b32 {left}, r, 3;\n{again}:\n{{}}@p bra ({done}|{again}_on);\n{{}}{again}_on:"
            f" sub.s32 {left}, {left}, 1; setp.ge.s32 q, {left}, 0; @q bra {again};\n{done}:"
        )
        return Node(self.spell(text), [self.inner(place), self.inner(place)])

    def uniform_loop(self, place: Place) -> Node:
        left, again = self.name(), self.name()
        text = f".reg .b32 {left}; mov.u32 {left}, %ctaid.x;\n{again}:\n{{}}"
        text += f"add.s32 {left}, {left}, 1; setp.lt.s32 q, {left}, 3; @q bra {again};"
        return Node(text, [self.inner(place, self.whole_mask, True)])

    def graph(self, place: Place) -> Node:
        """Blocks that jump among each other at random until their fuel is spent."""
        fuel, done = self.name(), self.name()
        labels = [self.name() for _ in range(self.chance.randint(2, 4))]
        anywhere = f"({'|'.join(labels)})"
        text = f".reg .b32 {fuel}; mov.u32 {fuel}, 6; @p bra {anywhere};\n"
        for label in labels:
            text += f"{label}:\n{{}}sub.s32 {fuel}, {fuel}, 1; setp.lt.s32 q, {fuel}, 0; @q bra {done};"
            text += f" @p bra {anywhere}; bra {anywhere};\n"
        return Node(
            self.spell(f"{text}{done}:"), [self.statements(Place(0, None, False, place.may_call), 2) for _ in labels]
        )

    def switch(self, place: Place) -> Node:
        table, done, *labels = (self.name() for _ in range(5))
        text = f"and.b32 t, r, 3; {table}: .branchtargets {', '.join(labels)}, {done}; brx.idx t, {table};\n"
        text += "".join(f"{label}:\n{{}}(bra {done};|)\n" for label in labels)
        return Node(
            self.spell(f"{text}{done}:"), [self.statements(Place(0, None, False, place.may_call), 2) for _ in labels]
        )

    def exchange(self, _: Place) -> Node:
        if self.chance.random() < 0.3:
            return Node(self.spell("barrier.red.popc.u32 R, 0, p;"))
        return Node(
            self.spell(
                f"st.shared.u32 board[thread], r; barrier.sync 0; rem.u32 t, r, {self.threads};\n"
                "ld.shared.u32 R, board[t]; barrier.sync 0;"
            )
        )

    def launch(self) -> Launch:
        names = [(f"{name}{index}", kind) for name, (kind, count) in REGISTERS.items() for index in range(count)]
        saves = []
        for index, (name, kind) in enumerate(names):
            place = f"[a+{8 * index}]"
            if kind[0] == "f":
                saves.append(f"testp.notanumber.{kind} q, {name}; @q mov.{kind} {name}, -7.0;")
            saves.append(
                f"@{name} st.global.u32 {place}, 1;" if kind == "pred" else f"st.global.{kind} {place}, {name};"
            )
        ptx = FRAME.substitute(
            table=", ".join(map(str, self.data[:OWN_BYTES])),
            registers=" ".join(f".reg .{kind} {name}<{count}>;" for name, (kind, count) in REGISTERS.items()),
            spread=SPREAD,
            helper=str(self.function) + RECURSION * self.recurses,
            body=self.body,
            threads=self.threads,
            saved_bytes=8 * len(names),
            saves="\n".join(saves),
        )
        buffers = {"own": self.data, "out": bytes(2 * self.threads * 8 * len(names)), "together": bytes(24)}
        return Launch(ptx, "test", [2], self.shape, buffers, [f"ptr:{name}" for name in buffers])
