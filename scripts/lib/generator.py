"""Random PTX kernels whose results are well defined.

A kernel is a tree of nodes, and stays well defined when any node is removed. A float never turns
into an integer by its bits, since the payload of a NaN is not defined.
"""

from __future__ import annotations

import random
import re
from dataclasses import dataclass, field

from .launch import Launch

REGISTERS = {"r": ("b32", 10), "d": ("b64", 3), "h": ("b16", 2), "f": ("f32", 4), "g": ("f64", 2), "p": ("pred", 3)}

# A capital letter is a result, and a small one a source, of that class. `i` is `r` or a constant.
ARITHMETIC = """
(add|sub|mul.lo|mul.hi|min|max|mul24.lo).(u32|s32) R, r, i
(add|sub|mul.lo|mul.hi|min|max).(u64|s64) D, d, (d|8|-24|4294967296)
(add|sub|mul.lo|min|max).(u16|s16) H, h, (h|3)
(and|or|xor).b32 R, r, i
(and|or|xor).b64 D, d, (d|255|-4294967296)
(and|or|xor).pred P, p, p
(not.b32|cnot.b32|brev.b32|popc.b32|clz.b32|abs.s32|neg.s32|bfind.u32|bfind.s32|mov.b32) R, r
(shl.b32|shr.u32|shr.s32) R, r, (r|1|2|5|16|31|32)
(shl.b64|shr.u64|shr.s64) D, d, (r|1|3|31|32|33)
(mad.lo.s32|mad.hi.u32|sad.s32|prmt.b32|shf.l.wrap.b32|shf.r.clamp.b32|dp4a.s32.u32) R, r, i, i
(bfe.u32|bfe.s32) R, r, (0|3|8|24), (1|8|13)
bfi.b32 R, r, r, (0|7|16), (4|16)
lop3.b32 R, r, r, i, (0x96|0xe8|0xca|0x1e)
mul.wide.(u32|s32) D, r, i
mad.wide.(u32|s32) D, r, i, d
or.b32 t, r, 1; (div|rem).u32 R, r, t
(div|rem).(u32|s32) R, r, (3|7|8|1000)
(div|rem).(u64|s64) D, d, (10|16)
add.cc.u32 R, r, i; addc.cc.u32 R, r, i; addc.u32 R, r, 0
sub.cc.u32 R, r, i; subc.u32 R, r, i
cvt.(u64.u32|s64.s32|s64.s8|u64.u16) D, r
cvt.(u32.u64|s32.s16|u32.u8|sat.s32.s64|sat.u8.s64) R, d
cvt.(u32.u16|s32.s16|s32.s8) R, h
cvt.u16.u32 H, r
mov.b64 D, {r, r}
mov.b64 {t, R}, d
mov.b32 R, {h, h}
mov.b32 {th, H}, r
setp.(eq|ne|lt|le|gt|ge).(u32|s32) P, r, i
setp.(eq|lt|ge).(u64|s64) P, d, (d|0|100)
setp.(lt|ge).(and|or).s32 P, r, i, (p|!p)
and.b32 t, r, (1|3|32); setp.(eq|ne).b32 P, t, 0
setp.(eq|lt|geu|neu|nan).f32 P, f, (f|0.0|1.0)
not.pred P, p
selp.b32 R, i, i, p
selp.b64 D, d, (d|0), p
selp.f32 F, f, (f|1.0), p
(add|sub|mul).(rn|rn|rn|rz|rm|rp|rn.ftz|rn.sat).f32 F, f, (f|f|0.0|1.0|-0.5|0f80000000)
(add|sub|mul).(rn|rn|rp).f64 G, g, (g|2.0)
fma.(rn|rn|rz|rn.ftz).f32 F, f, f, f
fma.rn.f64 G, g, g, g
(min|max|div.rn|div.rz).f32 F, f, (f|0.0|3.0)
(abs|neg|sqrt.rn|rcp.rn|cvt.rni.f32|cvt.rmi.f32).f32 F, f
cvt.(rn|rz).f32.(s32|u32) F, r
cvt.rn.f32.s16 F, h
cvt.rn.f64.s64 G, d
cvt.(rzi|rni).(s32|u32).f32 R, f
cvt.rzi.s64.f64 D, g
cvt.f64.f32 G, f
cvt.(rn|rm).f32.f64 F, g
cvt.rn.f16.f32 th, f; (add|mul).rn.f16 th, th, h; cvt.f32.f16 F, th
mov.b32 F, r
mov.u32 R, (%tid.x|%laneid|%ctaid.x|%ntid.x|%lanemask_lt)
""".strip().splitlines()

# These take the mask of the lanes that are present, `M`.
WARP = """
vote.sync.ballot.b32 R, (p|!p), M
vote.sync.(all|any|uni).pred P, p, M
redux.sync.(add.u32|min.s32|max.u32|xor.b32) R, r, M
and.b32 t, r, 3; match.any.sync.b32 R, t, M
bfind.u32 t, M; shfl.sync.idx.b32 R, r, t, 31, M
""".strip().splitlines()
WHOLE_WARP = ["shfl.sync.(up|down|bfly|idx).b32 R|P, r, (1|2|4|8|16|5|r), (31|0x1807|0x100f|0), -1"]

ACCESSES = [("u32", "R", 4), ("s8", "R", 1), ("u16", "H", 2), ("u64", "D", 8), ("v2.u32", "{t, R}", 8), ("s32", "D", 4)]
OWN_BYTES = 32  # of each thread, in each space

DECLARATIONS = (
    " ".join(f".reg .{kind} {name}<{count}>;" for name, (kind, count) in REGISTERS.items())
    + """
.reg .b16 th; .reg .b32 t; .reg .b64 a, own_local, own_shared, own_global, common; .reg .pred q;
"""
)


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
        self.threads = self.chance.choice([32, 64, 96, 128])
        self.function = Node("{}", [self.statements(Place(1, None, False, False), 5)])
        self.body = Node("{}", [self.statements(Place(3, "-1", True), self.chance.randint(4, 14))])
        self.data = self.chance.randbytes(2 * self.threads * OWN_BYTES)

    def spell(self, template: str, mask: str = "") -> str:
        def register(match: re.Match[str]) -> str:
            name = match[0].lower()
            if name == "i" and self.chance.random() < 0.5:
                return str(self.chance.choice([0, 1, 2, 7, 255, 65535, -1, -2147483648, self.chance.getrandbits(32)]))
            name = name.replace("i", "r")
            return f"{name}{self.chance.randrange(REGISTERS[name][1])}"

        text = re.sub(r"\(([^()]*\|[^()]*)\)", lambda match: self.chance.choice(match[1].split("|")), template)
        return re.sub(r"\bM\b", mask, re.sub(r"(?<![\w.%])[rdhfgpiRDHFGP]\b", register, text))

    def name(self) -> str:
        self.names += 1
        return f"n{self.names}"

    def statements(self, place: Place, count: int) -> list[Node]:
        kinds = [self.arithmetic] * 10 + [self.access] * 3 + [self.atomic]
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
            return Node(
                self.spell(
                    self.chance.choice(
                        [
                            "red.add.u32 [common], r;",
                            "red.xor.b64 [common+8], d;",
                            "red.max.s32 [common+4], r;",
                            "atom.(add.u32|exch.b32|inc.u32|min.s32) R, [own_(shared|global)+4], r;",
                        ]
                    )
                )
            )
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
            text += f" .reg .b32 {taken}, {rest}; vote.sync.ballot.b32 {taken}, q, {place.mask}; xor.b32 {rest}, {taken}, {place.mask};"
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
        text = f".reg .b32 {left}; mov.u32 {left}, %ctaid.x;\n{again}:\n{{}}add.s32 {left}, {left}, 1; setp.lt.s32 q, {left}, 3; @q bra {again};"
        return Node(text, [self.inner(place, "-1", True)])

    def graph(self, place: Place) -> Node:
        """Blocks that jump among each other at random until their fuel is spent."""
        fuel, done = self.name(), self.name()
        labels = [self.name() for _ in range(self.chance.randint(2, 4))]
        anywhere = f"({'|'.join(labels)})"
        text = f".reg .b32 {fuel}; mov.u32 {fuel}, 6; @p bra {anywhere};\n"
        for label in labels:
            text += f"{label}:\n{{}}sub.s32 {fuel}, {fuel}, 1; setp.lt.s32 q, {fuel}, 0; @q bra {done}; @p bra {anywhere}; bra {anywhere};\n"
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
                f"mov.u32 t, %tid.x; st.shared.u32 board[t], r; barrier.sync 0; rem.u32 t, r, {self.threads};\n"
                "ld.shared.u32 R, board[t]; barrier.sync 0;"
            )
        )

    def launch(self) -> Launch:
        names = [(f"{name}{index}", kind) for name, (kind, count) in REGISTERS.items() for index in range(count)]
        spread = "".join(
            f"mad.lo.u32 r{i}, r{i - 1}, {2654435761 + 2 * i}, {i}; shr.u32 t, r{i}, {i + 9}; xor.b32 r{i}, r{i}, t;\n"
            for i in range(1, 10)
        )
        spread += (
            "mov.b64 d1, {r1, r2}; cvt.s64.s32 d2, r3; cvt.u16.u32 h0, r4; cvt.u16.u32 h1, r5; cvt.rn.f32.s8 f1, r6; mov.b32 f2, r7;\n"
            "cvt.rn.f32.u16 f3, r8; cvt.f64.f32 g0, f1; cvt.rn.f64.s32 g1, r9; setp.lt.s32 p0, r1, 0; setp.lt.s32 p1, r2, 0; setp.lt.s32 p2, r3, 0;\n"
        )
        saves = ""
        for index, (name, kind) in enumerate(names):
            if kind == "pred":
                saves += f"@{name} st.global.u32 [a+{8 * index}], 1;\n"
            else:
                saves += (
                    f"testp.notanumber.{kind} q, {name}; @q mov.{kind} {name}, -7.0; " * (kind[0] == "f")
                    + f"st.global.{kind} [a+{8 * index}], {name};\n"
                )
        ptx = f""".version 8.7
.target sm_90
.address_size 64
.const .align 8 .b8 table[{OWN_BYTES}] = {{{", ".join(map(str, self.data[:OWN_BYTES]))}}};
.func (.reg .b64 y) helper(.reg .b32 depth, .reg .b32 u, .reg .b64 v, .reg .f32 w, .reg .b64 l, .reg .b64 s, .reg .b64 o, .reg .b64 c)
{{
{DECLARATIONS}mov.b32 r0, u; mov.b64 d0, v; mov.f32 f0, w; mov.b64 own_local, l; mov.b64 own_shared, s; mov.b64 own_global, o; mov.b64 common, c;
{spread}{self.function}{"setp.ne.u32 q, depth, 0; sub.u32 t, depth, 1; @q call (d1), helper, (t, r1, d1, f1, l, s, o, c);" * (self.data[0] < 80)}
xor.b64 y, d0, d1; mad.wide.u32 y, r1, r2, y;
ret;
}}
.visible .entry test(.param .u64 own, .param .u64 out, .param .u64 together)
{{
{DECLARATIONS}.local .align 16 .b8 frame[{OWN_BYTES}]; .shared .align 16 .b8 slots[{self.threads * OWN_BYTES}]; .shared .b32 board[{self.threads}]; .reg .b32 rank;
mov.u32 t, %tid.x; mov.u32 rank, %ctaid.x; mad.lo.u32 rank, rank, {self.threads}, t; ld.param.u64 common, [together];
cvta.local.u64 own_local, frame; cvta.shared.u64 a, slots; mad.wide.u32 own_shared, t, {OWN_BYTES}, a; ld.param.u64 a, [own]; mad.wide.u32 own_global, rank, {OWN_BYTES}, a;
ld.v2.u64 {{d0, d1}}, [own_global]; st.v2.u64 [own_local], {{d0, d1}}; st.v2.u64 [own_local+16], {{d1, d0}}; st.v2.u64 [own_shared], {{d1, d1}}; st.v2.u64 [own_shared+16], {{d0, d0}};
ld.u32 r0, [own_global+16]; cvt.rn.f32.s16 f0, r0;
{spread}{self.body}ld.param.u64 a, [out]; mad.wide.u32 a, rank, {8 * len(names)}, a;
{saves}ret;
}}
"""
        buffers = {"own": self.data, "out": bytes(2 * self.threads * 8 * len(names)), "together": bytes(24)}
        return Launch(ptx, "test", [2], [self.threads], buffers, [f"ptr:{name}" for name in buffers])
