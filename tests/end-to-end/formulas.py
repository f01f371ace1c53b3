"""Runs PTX that computes r from a, b and c on many operands, and compares with a rule in Python."""

import random
import struct

import harness
from lib import launch
from lib.statements import EDGE_WORDS

WORD = 2**32 - 1
BODY = "// body"  # what stands before it in a formula goes outside the kernel
FRAME = (
    harness.HEAD
    + """FUNCTIONS
.visible .entry test(.param .u64 data) .reqntid 256
{
.reg .b32 a, b, c, r, t, u, v; .reg .b64 x, y, o; .reg .b16 h; .reg .f32 f, g; .reg .pred p, q, s;
mov.u32 t, %ctaid.x; mov.u32 u, %tid.x; mad.lo.u32 t, t, 256, u;
ld.param.u64 o, [data]; mad.wide.u32 o, t, 16, o; ld.global.v4.u32 {a, b, c, v}, [o];
FORMULA
st.global.u32 [o], r;
}
"""
)


def rows():
    chance = random.Random(1)
    edges = [*EDGE_WORDS, 0x800000, 0x7FC00000]
    return [
        [chance.choice([chance.choice(edges), chance.getrandbits(32), chance.getrandbits(24)]) for _ in range(4)]
        for _ in range(8192)
    ]


ROWS = rows()


def ptx_of(formula):
    functions, _, body = formula.rpartition(BODY)
    return FRAME.replace("FUNCTIONS", functions).replace("FORMULA", body)


def check(job, options=(), code=None):
    """Runs the formula, or the code object `code` in its place."""
    name, (formula, rule), device = job
    data = b"".join(struct.pack("4I", *row) for row in ROWS)
    kernel = launch.Launch(ptx_of(formula), "test", [len(ROWS) // 256], [256], {"data": data}, ["ptr:data"])
    outcome = launch.run(harness.TOOL, kernel, [*launch.device_options(device), *options], code)
    if outcome.failure:
        return [f"{name} on {device}: {outcome.failure}"]
    for index, (row, got) in enumerate(zip(ROWS, memoryview(outcome.buffers["data"]).cast("I")[::4])):
        if got != rule(*[*row[:3], index % 256][: rule.__code__.co_argcount]) & WORD:
            return [f"{name} on {device}: {got:#x} from {row[:3]}"]
    return []


def signed(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def float_bits(number):
    return struct.unpack("I", struct.pack("f", number))[0]


def failures_of(formulas):
    """`formulas` maps a name to the PTX and the rule, which takes a, b, c and perhaps the thread."""
    return harness.failures_of(check, [(*entry, device) for entry in formulas.items() for device in harness.DEVICES])
