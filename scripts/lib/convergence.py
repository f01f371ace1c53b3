"""Random kernels whose threads meet from different places, in blocks of any shape.

Every thread goes through the same sequence of meetings, so the result is defined. What is random is
the flow of control that takes each thread through it.
"""

from __future__ import annotations

import random

from .generator import Node
from .launch import Launch

SHAPES = [(32, 1, 1), (96, 1, 1), (48, 1, 1), (32, 3, 1), (16, 4, 1), (8, 8, 2), (24, 4, 1), (16, 3, 2), (7, 5, 2)]
FRAME = """.version 8.0
.target sm_80
.address_size 64
.visible .entry test(.param .u64 out)
{
.reg .b32 x, y, z, t, plane, count, v, w, a, b, own, flag, stamp;
.reg .b64 o, total;
.reg .pred p;
.shared .align 4 .b32 slots[128], flags[256], lock;
mov.u32 x, %tid.x; mov.u32 y, %tid.y; mov.u32 z, %tid.z; mov.u32 a, %ntid.x; mov.u32 b, %ntid.y;
mad.lo.u32 plane, y, a, x; mul.lo.u32 count, a, b; mad.lo.u32 t, z, count, plane;
mov.u32 a, %ntid.z; mul.lo.u32 count, count, a;
ld.param.u64 total, [out]; mad.wide.u32 o, t, 4, total;
mov.u32 own, slots; mad.lo.u32 own, t, 4, own; mov.u32 flag, flags; mad.lo.u32 flag, t, 4, flag;
mad.lo.u32 v, t, 2654435761, 7; mov.u32 w, 1; mov.u32 stamp, 0;
st.shared.u32 [own], v; st.shared.u32 [flag], 0; st.shared.u32 [lock], 0;
bar.sync 0;
BODY
add.u32 v, v, w; st.global.u32 [o+4], v;
ret;
}
"""
ANY_LANES = [
    "setp.lt.s32 p, v, 0; vote.sync.ballot.b32 a, p, -1; xor.b32 w, w, a;",
    "redux.sync.add.u32 a, v, -1; add.u32 v, v, a;",
    "and.b32 a, v, 0x300; match.any.sync.b32 a, a, -1; add.u32 w, w, a;",
]
ALL_LANES = [
    "shfl.sync.bfly.b32 a, v, 5, 31, -1; add.u32 w, w, a;",
    "shfl.sync.idx.b32 a, w, v, 31, -1; xor.b32 v, v, a;",
]
LOCK = """{ AGAIN: atom.acquire.cta.shared.cas.b32 a, [lock], 0, 1; setp.ne.u32 p, a, 0; @p bra AGAIN; }
ld.volatile.global.u32 a, [total]; add.u32 a, a, v; st.volatile.global.u32 [total], a;
atom.release.cta.shared.exch.b32 a, [lock], 0;"""


class Convergence:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.shape = self.chance.choice(SHAPES)
        self.threads = self.shape[0] * self.shape[1] * self.shape[2]
        self.exits = self.chance.random() < 0.4
        # Where conditions name whole warps in the usual shapes, the kernel tests for those.
        self.sources = self.chance.choice(
            [["y", "z"], ["z", "plane"], ["x", "y"], ["t", "v", "x", "y", "z"], ["w", "y"]])
        self.body = Node("{}", [[Node(self.flow(self.sequence(), 3)) for _ in range(self.chance.randint(1, 4))]])
        self.roots = [self.body]

    def launch(self) -> Launch:
        ptx = FRAME.replace("BODY", str(self.body))
        return Launch(ptx, "test", [1, 1, 1], list(self.shape), {"out": bytes(4 * self.threads + 4)}, ["ptr:out"])

    def condition(self, name: str) -> str:
        source = self.chance.choice(self.sources)
        shift = {"y": 0, "z": 0, "v": 9, "w": 1, "t": self.chance.randrange(7)}.get(source, 5)
        test = self.chance.choice(["eq", "ne"])
        return f"shr.u32 a, {source}, {shift}; and.b32 a, a, 1; setp.{test}.u32 {name}, a, 0;"

    def work(self) -> str:
        return f"mad.lo.u32 v, v, {self.chance.getrandbits(20) | 1}, w;\n" * self.chance.choice([0, 1, 1, 30])

    def exchange(self, sync: str, distance: int) -> list[str]:
        read = f"xor.b32 a, t, {distance}; min.u32 a, a, {self.threads - 1}; mov.u32 b, slots; mad.lo.u32 a, a, 4, b;"
        return [f"st.shared.u32 [own], v; {sync}", f"{read} ld.shared.u32 a, [a]; add.u32 w, w, a; {sync}"]

    def handshake(self) -> str:
        bit = self.chance.choice([1, 8, 32])
        return f"""{{ add.u32 stamp, stamp, 1; and.b32 a, t, {bit}; setp.eq.u32 p, a, 0; @p bra SIGNAL;
WAIT: ld.acquire.cta.shared.u32 a, [flag+-{4 * bit}]; setp.lt.u32 p, a, stamp; @p bra WAIT;
SIGNAL: st.release.cta.shared.u32 [flag], stamp; }}"""

    def meetings(self) -> list[str]:
        choices = [[self.chance.choice(ANY_LANES)]] * 3 + [self.exchange("barrier.sync 0;", 37)] * 2 + [[LOCK]]
        if self.exits:
            leave = "st.shared.u32 [own], w; st.global.u32 [o+4], w; ret;"
            choices += [[f"{{ and.b32 a, v, 0x7000; setp.ne.u32 p, a, 0; @p bra STAY; {leave} STAY: }}"]]
            choices += [[f"{{ {self.condition('p')} @p bra STAY; {self.chance.choice([leave, 'ret;'])} STAY: }}"]]
        else:
            choices += [self.exchange("bar.warp.sync -1;", 3), [self.handshake()]]
            choices += [[self.chance.choice(ALL_LANES)]] * 3 * (self.threads % 32 == 0)
        return self.chance.choice(choices)

    def sequence(self) -> list[str]:
        return [step for _ in range(self.chance.randint(1, 3)) for step in self.meetings()]

    def flow(self, steps: list[str], depth: int) -> str:
        """Code in which each thread does these steps once, or all threads three times at the top."""
        kind = self.chance.choice(["plain", "split", "arms", "arms", "shifted"] + ["loops"] * 2 * (depth == 3))
        if not depth or not steps or kind == "plain":
            return "".join(f"{step}\n{self.work()}" for step in steps)
        cut, depth = self.chance.randint(0, len(steps)), depth - 1
        if kind == "split":
            return self.flow(steps[:cut], depth) + self.flow(steps[cut:], depth)
        test = f".reg .pred c; {self.condition('c')}\n"
        if kind == "arms":
            first, second = self.flow(steps, depth), self.flow(steps, depth)
            return f"{{ {test} @c bra ELSE;\n{first} bra END;\nELSE: {second} END: }}\n"
        if kind == "shifted":
            early, late, rest = (self.flow(part, depth) for part in (steps[:cut], steps[:cut], steps[cut:]))
            return f"{{ {test} @c bra SKIP;\n{early} SKIP: {self.work()} @!c bra REST;\n{late} REST: {rest} }}\n"
        first, second = self.flow(steps, depth), self.flow(steps, depth)
        return f"""{{ {test} .reg .b32 i, n; mov.u32 i, 0; selp.u32 n, 1, 3, c;
FIRST: {first} add.u32 i, i, 1; setp.lt.u32 p, i, n; @p bra FIRST;
SECOND: setp.ge.u32 p, i, 3; @p bra END; {second} add.u32 i, i, 1; bra SECOND; END: }}\n"""
