"""Random kernels around matrix products. All values are small integers, so every result is exact.

A kernel stays well defined when any node is removed.
"""

from __future__ import annotations

import random
import struct

from .generator import Node
from .launch import Launch

TILES, TILE_BYTES = 4, 1024  # of sums; of each warp's own shared memory
SHAPES = [(32, 1, 1), (64, 1, 1), (96, 1, 1), (32, 4, 1), (16, 6, 1), (48, 1, 1), (112, 1, 1)]
FRAME = """.version 8.0
.target sm_80
.address_size 64
.visible .entry test(.param .u64 in, .param .u64 out, .param .u32 two) BOUND
{
.reg .b32 t, lane, warp, own, row, word, scale, n, x, y, a<4>, b<4>, c<4>;
.reg .f32 d<16>, f<4>;
.reg .b64 i, o;
.reg .pred p;
.shared .align 16 .b8 tiles[4096];
.shared .align 16 .f32 scales[128];
mov.u32 t, %tid.x; mov.u32 x, %ntid.x; mov.u32 y, %tid.y; mad.lo.u32 t, y, x, t;
and.b32 lane, t, 31; shr.u32 warp, t, 5; ld.param.u32 n, [two];
ld.param.u64 i, [in]; mad.wide.u32 i, t, 48, i; ld.param.u64 o, [out]; mad.wide.u32 o, t, 64, o;
mov.u32 x, tiles; mad.lo.u32 own, t, 32, x; mad.lo.u32 x, warp, 1024, x;
mad.lo.u32 row, lane, 16, x; mad.lo.u32 word, lane, 4, x;
ld.global.v4.b32 {a0, a1, a2, a3}, [i]; st.shared.v4.b32 [own], {a0, a1, a2, a3};
ld.global.v4.b32 {b0, b1, b2, b3}, [i+16]; st.shared.v4.b32 [own+16], {b0, b1, b2, b3};
ld.global.v4.f32 {f0, f1, f2, f3}, [i+32];
mov.u32 x, scales; mad.lo.u32 y, t, 4, x; st.shared.f32 [y], f0; mad.lo.u32 scale, warp, 128, x;
START
bar.sync 0;
{ setp.ge.u32 p, t, WHOLE; @p bra PAST;
BODY
PAST: }
END
ret;
}
"""


def group(*names: str) -> str:
    return "{" + ", ".join(names) + "}"


class Products:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.shape = self.chance.choice(SHAPES)
        self.threads = self.shape[0] * self.shape[1]
        self.parts_warps = self.chance.random() < 0.5
        self.body = Node("{}", [self.statements(2, self.chance.randint(4, 9))])
        self.roots = [self.body]
        self.bound = self.chance.choice(["", f".maxntid {self.threads}", ".reqntid {}, {}, {}".format(*self.shape)])
        self.start = "".join(f"mov.f32 d{i}, {self.chance.choice(['0f00000000', f'f{i % 4}'])};" for i in range(16))
        self.end = self.chance.choice(["", "setp.gt.u32 p, lane, 20; @p ret;"]) + "".join(
            f"add.f32 d{i}, d{i}, f{i // 2 % 2}; st.global.f32 [o+{4 * i}], d{i};\n" for i in range(4 * TILES)
        )
        numbers = [self.chance.randint(-3, 3) for _ in range(20 * self.threads)]
        self.data = struct.pack("<" + "16e4f" * self.threads, *numbers)

    def launch(self) -> Launch:
        whole = self.threads // 32 * 32
        ptx = FRAME.replace("BOUND", self.bound).replace("START", self.start).replace("END", self.end)
        if whole == self.threads:
            ptx = ptx.replace("setp.ge.u32 p, t, WHOLE; @p bra PAST;", "")
        ptx = ptx.replace("WHOLE", str(whole)).replace("BODY", str(self.body))
        buffers = {"in": self.data, "out": bytes(64 * self.threads)}
        return Launch(ptx, "test", [1, 1, 1], list(self.shape), buffers, ["ptr:in", "ptr:out", "u32:2"])

    def tile(self) -> list[str]:
        first = 4 * self.chance.randrange(TILES)
        return [f"d{first + i}" for i in range(4)]

    def clamp(self, sums: list[str]) -> str:
        return "".join(f"min.f32 {d}, {d}, 7.0; max.f32 {d}, {d}, -7.0;" for d in sums)

    def factor(self, name: str) -> Node:
        words, offset = [f"{name}{i}" for i in range(4)], 128 * self.chance.randrange(5)
        kind = self.chance.choice(["", "", ".trans", "plain", "sums"])
        if kind == "plain":
            return Node("".join(f"ld.shared.b32 {w}, [word+{offset + 128 * i}];" for i, w in enumerate(words)))
        if kind == "sums":
            sums = self.tile() + self.tile()
            packs = (f"cvt.rn.f16x2.f32 {w}, {sums[2 * i + 1]}, {sums[2 * i]};" for i, w in enumerate(words))
            return Node(self.clamp(sums) + "".join(packs))
        return Node(f"ldmatrix.sync.aligned.m8n8.x4{kind}.shared.b16 {group(*words)}, [row+{offset}];")

    def product(self) -> Node:
        sums, first = self.tile(), self.chance.randrange(3)
        factors = f"{group('a0', 'a1', 'a2', 'a3')}, {group(f'b{first}', f'b{first + 1}')}"
        if self.chance.random() < 0.7:
            name = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
            return Node(f"{name} {group(*sums)}, {factors}, {group(*self.chance.choice([sums, sums, self.tile()]))};")
        whole, name = group("c0", "c1", "c2", "c3"), "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
        adds = (f"and.b32 c{i}, c{i}, 15; cvt.rn.f32.s32 f3, c{i}; add.f32 {d}, {d}, f3;" for i, d in enumerate(sums))
        return Node(f"{name} {whole}, {factors}, {group('0', '0', '0', '0')};" + "".join(adds))

    def element_wise(self) -> Node:
        sums, others = self.tile(), self.tile()
        loads = self.chance.choice(
            [
                "and.b32 x, lane, 3; mad.lo.u32 x, x, 8, scale; ld.shared.v2.f32 {f0, f1}, [x];",
                "and.b32 x, lane, 28; add.u32 x, x, scale; ld.shared.f32 f0, [x]; ld.shared.f32 f1, [x+32];",
                "{ mov.u32 x, 0; and.b32 y, lane, 3; COUNT: cvt.rn.f32.u32 f0, x; add.u32 x, x, 1;"
                "setp.le.u32 p, x, y; @p bra COUNT; }",
                "",
            ]
        )
        operands = self.chance.choice([others, others[::-1], ["f0", "f1"] * 2, ["f0", "f0", "f1", "f1"], ["2.0"] * 4])
        template = self.chance.choice(
            ["mul.f32 D, D, X;", "sub.f32 D, X, D;", "max.f32 D, D, X;", "setp.lt.f32 p, D, X; selp.f32 D, X, 1.0, p;"]
        )
        chosen = self.chance.choice([[0, 1, 2, 3]] * 3 + [[2, 3, 0, 1], [0, 1], [0, 2]])
        work = "".join(template.replace("D", sums[i]).replace("X", operands[i]) for i in chosen)
        return Node(loads + self.clamp(sums + others) + work + self.clamp(sums))

    def shuffle(self) -> Node:
        distance = self.chance.choice([1, 2, 3, 4])
        return Node(
            "".join(f"shfl.sync.bfly.b32 f3, {d}, {distance}, 31, -1; max.f32 {d}, {d}, f3;" for d in self.tile())
        )

    def statement(self, depth: int) -> list[Node]:
        kinds = ["products"] * 4 + ["elements"] * 3 + ["shuffle", "store", "lanes"] + ["flow"] * depth
        kind = self.chance.choice(kinds)
        if kind == "products":
            loads = [self.factor(name) for name in "ab" if self.chance.random() < 0.7]
            between = self.statement(0) * (self.chance.random() < 0.3) if depth else []
            return [*loads, self.product(), *between, self.product()]
        if kind == "store":
            return [Node("bar.warp.sync -1; st.shared.b32 [word+256], a1; bar.warp.sync -1;")]
        if kind == "lanes":
            return [Node("{ setp.lt.u32 p, lane, 9; @p bra SKIP; {} SKIP: }", [[self.element_wise()]])]
        if kind != "flow":
            return [self.shuffle() if kind == "shuffle" else self.element_wise()]
        count = f".reg .b32 k; {self.chance.choice(['and.b32 k, warp, 3;'] * self.parts_warps + ['mov.u32 k, n;'])}"
        texts = [
            "setp.eq.u32 p, k, 0; @p bra OUT; LOOP: {} sub.u32 k, k, 1; setp.ne.u32 p, k, 0; @p bra LOOP; OUT: {}",
            "setp.eq.u32 p, k, 1; @p bra ELSE; {} bra OUT; ELSE: {} OUT:",
            "{} setp.eq.u32 p, k, 1; @p ret; {}",
        ]
        bodies = [self.statements(depth - 1, self.chance.randint(1, 3)) for _ in range(2)]
        return [Node(f"{{ {count} {self.chance.choice(texts[:1] + texts)} }}", bodies)]

    def statements(self, depth: int, count: int) -> list[Node]:
        return [node for _ in range(count) for node in self.statement(depth)]
