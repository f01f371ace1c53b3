"""Kernels that LLVM 22 miscompiles when it is left to itself. The results follow from the PTX ISA."""

import re
import struct
import subprocess
from pathlib import Path

import formulas
import harness
import random_kernels
from formulas import WORD, float_bits, signed
from lib import ROOT, cases, launch

THREE_AND_A_QUARTER = 0x40500000


def quotient(x, y):
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def fold(number):
    return number ^ number >> 32


def float_of(word):
    return struct.unpack("f", struct.pack("I", word))[0]


def carries_of_rounds(a, b, c):
    high = 0
    for left in range(b & 3, -1, -1):
        a = (a * 5 + 1) & WORD
        high += left + (a + c >> 32)
    return high + b + (a + c >> 32)


FORMULAS = {
    "atomic adds of one, each lost in rounding": (
        f".shared .f32 sum; {formulas.BODY}\nst.shared.f32 [sum], 0f4B800000; bar.sync 0;"
        "red.shared.add.f32 [sum], 1.0; bar.sync 0; ld.shared.u32 r, [sum];",
        lambda a: float_bits(2**24),
    ),
    "choice of what is below zero": (
        "mov.b32 f, a; setp.lt.f32 p, f, 0.0; selp.f32 f, f, 0.0, p; mov.b32 r, f;",
        lambda a: a if float_of(a) < 0 else 0,
    ),
    "negation less a negative zero": (
        "and.b32 t, a, 0x80800000; mov.b32 f, t; neg.f32 f, f; sub.rn.f32 f, f, 0f80000000;"
        "min.f32 f, f, 1.0; mov.b32 r, f;",
        lambda a: float_bits(-float_of(a & 0x80800000) - -0.0),
    ),
    "or with ones from another block": (
        "mov.b64 x, {a, -1}; mov.b64 y, {b, c}; and.b32 t, a, 3;"
        "L: or.b64 y, y, x; mov.b64 {u, r}, y; st.volatile.u32 [o], u; ld.volatile.u32 u, [o]; mov.b64 y, {r, u};"
        "sub.u32 t, t, 1; setp.ge.s32 p, t, 0; @p bra L;",
        lambda a, b, c: WORD,
    ),
    "or with a test that always holds": (
        "setp.eq.u32 p, a, 0; and.b32 t, b, 3; setp.eq.u32 s, c, 1;"
        "L: @s bra E; setp.ge.or.s32 p, c, -2147483648, p; sub.u32 t, t, 1; setp.ge.s32 q, t, 0; @q bra L;"
        "E: selp.u32 r, 7, 3, p;",
        lambda a, b, c: 7 if c != 1 or a == 0 else 3,
    ),
    "signed 16-bit shift, widened": (
        "cvt.u16.u32 h, a; shr.s16 h, h, 8; cvt.u32.u16 t, h; xor.b32 r, a, t;",
        lambda a, b, c: a ^ (signed(a, 16) >> 8 & 0xFFFF),
    ),
    "signed shift as a float": (
        "shr.s32 t, a, 24; mov.b32 f, t; add.rn.f32 g, f, 1.0; testp.number.f32 p, g; selp.b32 r, g, 7, p;",
        lambda a, b, c: 7 if a >> 31 else float_bits(1),
    ),
    "remainder of 24 bits": (
        "and.b32 t, a, 0xffffff; or.b32 u, t, 1; rem.u32 r, t, u;",
        lambda a, b, c: (a & 0xFFFFFF) % (a & 0xFFFFFF | 1),
    ),
    "quotient of 24 bits": (
        "and.b32 t, a, 0xffffff; and.b32 u, b, 0xff; or.b32 u, u, 1; div.u32 r, t, u;",
        lambda a, b, c: (a & 0xFFFFFF) // (b & 0xFF | 1),
    ),
    "wide quotient that overflows 32 bits": (
        "cvt.s64.s32 x, a; or.b32 u, b, 1; cvt.s64.s32 y, u; div.s64 x, x, y; mov.b64 {t, r}, x;",
        lambda a, b, c: quotient(signed(a, 32), signed(b | 1, 32)) >> 32,
    ),
    "wide quotient that overflows 24 bits": (
        "bfe.s32 t, a, 0, 24; cvt.s64.s32 x, t; bfe.s32 u, b, 0, 24; or.b32 u, u, 1; cvt.s64.s32 y, u;"
        "div.s64 x, x, y; mov.b64 {r, t}, x;",
        lambda a, b, c: quotient(signed(a, 24), signed(b | 1, 24)),
    ),
    "quotient that is not chosen": (
        "div.u32 t, a, b; setp.eq.u32 p, b, 0; selp.u32 r, 7, t, p;",
        lambda a, b: a // b if b else 7,
    ),
    "quotient that overflows": (
        "min.s32 t, a, 0x80000000; div.s32 t, t, -1; rem.s32 u, b, -1; add.u32 r, t, u;",
        lambda a: 0x80000000,
    ),
    "logic with shared terms": (
        "and.b32 t, a, b; or.b32 u, a, c; and.b32 v, t, u; or.b32 u, t, u; xor.b32 r, u, v;",
        lambda a, b, c: (a & b) ^ (a | c),
    ),
    "sign byte of a shift, packed": (
        "shr.s32 t, a, 8; shr.u32 u, t, 16; and.b32 u, u, 255; and.b32 v, a, 0xff00; or.b32 u, u, v;"
        "shr.u32 v, t, 24; shl.b32 v, v, 16; or.b32 u, u, v; and.b32 v, a, 0xff000000; or.b32 r, u, v;",
        lambda a, b, c: a >> 24 | a & 0xFF00FF00 | 0xFF0000 * (a >> 31),
    ),
    "sum that is no dot product": (
        "and.b32 t, a, 255; mul.lo.u32 u, t, t; and.b32 v, u, 1; add.u32 r, u, v;",
        lambda a, b, c: (a & 255) ** 2 + (a & 1),
    ),
    "wide product of masked factors": (
        "and.b32 t, a, 0xffffff; and.b32 u, b, 0xffff; mul.wide.u32 x, t, u; shl.b64 y, x, 32;"
        "or.b64 y, y, 65535; add.u64 y, y, x; mov.b64 {t, u}, y; xor.b32 r, t, u;",
        lambda a, b, c: fold((a & 0xFFFFFF) * (b & 0xFFFF) * (2**32 + 1) + 65535),
    ),
    "selection on a test that NaN fails": (
        "mov.b32 f, a; setp.ne.f32 p, f, 3.25; cvt.rn.f32.u8 g, b; selp.f32 g, g, 3.25, p; mov.b32 r, g;",
        lambda a, b, c: THREE_AND_A_QUARTER if a & 0x7FFFFFFF > 0x7F800000 else float_bits(b & 255),
    ),
    "least of three, with a signalling NaN": (
        "and.b32 t, a, 0xff; or.b32 t, t, 0x7f800100; mov.b32 f, t; cvt.rn.f32.u8 g, b; min.f32 f, f, 3.25;"
        "min.f32 f, f, g; mov.b32 r, f;",
        lambda a, b, c: float_bits(min(3.25, b & 255)),
    ),
    "least of a signalling NaN with a sign": (
        "mov.b64 x, {a, b}; copysign.f64 x, x, 0d7FF0000000000001; min.f64 x, x, 0.5; mov.b64 {t, r}, x;",
        lambda a: 0x3FE00000,
    ),
    "negative zero between 0 and 1": (
        "and.b32 t, a, 0x80000000; st.volatile.u32 [o], t; ld.volatile.f32 f, [o];"
        "max.f32 f, f, 0.0; min.f32 f, f, 1.0; mov.b32 r, f;",
        lambda a, b, c: 0,
    ),
    "negative zero between -1 and 0": (
        "and.b32 t, a, 0x80000000; st.volatile.u32 [o], t; ld.volatile.f32 f, [o];"
        "max.f32 f, f, -1.0; min.f32 f, f, 0.0; mov.b32 r, f;",
        lambda a, b, c: a & 0x80000000,
    ),
    "negation of a packed infinity": (
        "and.b32 t, a, 0x80003fff; or.b32 t, t, 0x7f800000; st.volatile.u32 [o], t; ld.volatile.u32 t, [o];"
        "neg.bf16x2 r, t;",
        lambda a, b, c: (a & 0x80003FFF | 0x7F800000) ^ 0x80008000,
    ),
    "negation of a signalling NaN": (
        "and.b32 t, a, 0x80003fff; or.b32 t, t, 0x7f800000; neg.f32 f, t; neg.f32 g, b; st.global.v2.f32 [o], {f, g};"
        "mov.b32 r, f;",
        lambda a: (a & 0x80003FFF | 0x7F800000) ^ 0x80000000,
    ),
    "upper half of a packed maximum": (
        "cvt.rn.f32.u8 f, a; cvt.rn.f32.u8 g, b; cvt.rn.f16x2.f32 t, f, g; and.b32 u, c, 0x3fff3fff;"
        "or.b32 u, u, 0x80008000; max.f16x2 t, t, u; mov.b32 {_, h}, t; cvt.f32.f16 f, h; mov.b32 r, f;",
        lambda a, b, c: float_bits(a & 255),
    ),
    "a constant that the disassembler cannot take": (
        "cvt.rn.f32.u8 f, a; cvt.rn.f32.u8 g, b; fma.rn.f32 f, f, g, 0f000000ff; mov.b32 r, f;",
        lambda a, b, c: float_bits((a & 255) * (b & 255)) or 255,
    ),
    "a constant that the disassembler misreads": (
        "and.b32 t, a, 0xff; cvt.u16.u32 h, t; .reg .b16 k, one; mov.b16 k, 0xb4; mov.u32 t, %nctaid.y;"
        "cvt.rn.f16.u32 one, t; fma.rn.f16 h, one, k, h; cvt.u32.u16 r, h;",
        lambda a, b, c: (a & 0xFF) + 0xB4,
    ),
    "high product whose low half is uniform": (
        "mad.wide.s32 x, a, 20, -1; or.b64 x, x, 0x8000000000000001; mul.hi.s64 x, 0x8000000000000000, x;"
        "mov.b64 {r, t}, x;",
        lambda a, b, c: signed(signed(a, 32) * 20 - 1 | 2**63 + 1, 64) * -(2**63) >> 64,
    ),
    "pair of halves with a negative zero": (
        ".reg .b16 m; and.b32 t, a, 0x3fff; cvt.u16.u32 h, t; mov.b16 m, 0x8000; mov.b32 u, {h, m};"
        "mov.u32 t, %nctaid.y; mul.lo.u32 t, t, 0x3c003c00; mul.rn.f16x2 r, u, t;",
        lambda a: a & 0x3FFF | 0x80000000,
    ),
    "directed sum after a dot product": (
        "dp4a.u32.u32 t, a, 1, 0; mov.b32 f, t; add.rz.f32 f, f, f; mov.b32 r, f;",
        lambda a: 2 * (a & 255),
    ),
    "release with nothing under way": (
        "setp.ne.u32 p, a, 7; @p st.release.gpu.global.u32 [o+4], a; mov.u32 r, a;",
        lambda a: a,
    ),
    "barrier after the store of an earlier round": (
        "mov.u32 r, 0; mov.u32 u, %nctaid.x; L: bar.sync 0; st.global.u32 [o+4], r; add.u32 r, r, 1;"
        "setp.lt.u32 p, r, u; @p bra L;",
        lambda a: len(formulas.ROWS) // 256,
    ),
    "branch just after a store": (
        "setp.eq.u32 p, a, 0; mov.u32 r, a; st.volatile.u32 [o+4], b; @p st.volatile.u32 [o+8], c;",
        lambda a: a,
    ),
    "unlike sums, side by side": (
        ".reg .b32 k, l, m; mov.u32 t, %ctaid.z; mul.lo.u32 t, t, 0x9e3779b1; xor.b32 k, t, 7; xor.b32 l, t, 2;"
        "xor.b32 m, t, 0x80000000; xor.b32 v, t, 0x295f6baf;"
        "mad24.lo.u32 t, a, 2, 0x80000000; dp4a.u32.s32 t, 0x1c69ac09, k, t; slct.s32.f32 t, b, v, t;"
        "mad24.lo.u32 u, a, l, m; dp4a.u32.s32 u, 0x1c69ac09, 7, u; slct.s32.f32 u, c, 0x295f6baf, u;"
        "mov.b64 x, {t, u}; st.global.b64 [o+8], x; membar.gl; ld.volatile.u32 r, [o+12];",
        lambda a, b, c: 0x295F6BAF,
    ),
    "flushed product of a choice of constants": (
        "setp.lt.s32 p, a, 0; selp.f32 f, 0f004D4A6E, 0.5, p; mul.rn.ftz.f32 f, f, 0f80800001; mov.b32 r, f;",
        lambda a: 0x80000000,
    ),
    "flushed sum of a choice of constants": (
        "setp.lt.s32 p, a, 0; selp.f32 f, 0f004D4A6E, 0f00800001, p; add.rn.ftz.f32 f, f, 0f80800000; mov.b32 r, f;",
        lambda a: 0x80800000 if a >> 31 else 0,
    ),
    "product as a half": (
        "cvt.rn.f32.s8 f, a; cvt.rn.f32.u8 g, b; mul.rn.f32 f, f, g; cvt.rn.f16.f32 h, f; cvt.u32.u16 r, h;",
        lambda a, b: struct.unpack("H", struct.pack("e", float(signed(a, 8)) * (b & 255)))[0],
    ),
    "zero less zero": (
        "cvt.rn.f32.u8 f, a; sub.rn.f32 f, 0.0, f; cvt.rn.f32.u8 g, b; mul.rn.f32 f, f, g; mov.b32 r, f;",
        lambda a, b, c: float_bits((0.0 - (a & 255)) * (b & 255)),
    ),
    "zero that only LLVM knows, less zero": (
        "mov.b64 x, {a, b}; shl.b64 x, x, 32; cvt.u32.u8 t, x; cvt.rn.f32.s32 f, t; cvt.rn.f32.u8 g, c;"
        "sub.rn.f32 f, f, g; cvt.f64.f32 y, f; mov.b64 {t, r}, y;",
        lambda a, b, c: struct.unpack("2I", struct.pack("d", 0.0 - (c & 255)))[1],
    ),
    "carry out of a sum of a sum": (
        "add.u32 t, a, b; add.cc.u32 u, c, c; addc.cc.u32 t, t, 0; addc.u32 r, t, t;",
        lambda a, b, c: 2 * (a + b + (c >> 31)) + (((a + b & WORD) + (c >> 31)) >> 32),
    ),
    "thread index under a mask that varies": (
        "mov.u32 t, %tid.x; shl.b32 u, a, 6; and.b32 t, t, u; setp.eq.u32 p, t, 0; mov.u32 r, 1; @p bra L;"
        "st.volatile.u32 [o], t; mul.lo.u32 r, t, 3; L:",
        lambda a, b, c, thread: 3 * (thread & a << 6) or 1,
    ),
    "product of a shuffled value": (
        "mov.u32 t, %tid.x; shfl.sync.bfly.b32 t, t, 1, 31, -1; mov.u32 u, %nctaid.y; cvt.u64.u32 x, u;"
        "mad.wide.u32 x, t, 31, x; mov.b64 {r, t}, x; add.u32 r, r, t;",
        lambda a, b, c, thread: (thread ^ 1) * 31 + 1,
    ),
    "product and sum of a shuffled value": (
        "mov.u32 t, %tid.x; shfl.sync.bfly.b32 t, t, 1, 31, -1; mov.u32 u, %nctaid.y; mad.lo.u32 r, t, 31, u;",
        lambda a, b, c, thread: (thread ^ 1) * 31 + 1,
    ),
    "uniform loads at unaligned offsets": (
        f".const .align 4 .b32 table[] = {{1, 20, 300, 4000, 50000}}; {formulas.BODY}\n"
        "mov.u32 t, %nctaid.y; mov.u32 u, %nctaid.z; mov.u64 x, table; mad.wide.u32 x, t, 2, x;"
        "ld.const.u32 r, [x+2]; mad.lo.u32 u, u, 3, 3; cvt.u64.u32 y, u; add.u64 y, x, y; ld.const.u32 u, [y];"
        "add.u32 r, r, u; ld.const.u32 u, [y+4]; add.u32 r, r, u; ld.const.u16 u, [x+14]; add.u32 r, r, u;",
        lambda a: 54320,
    ),
    "such loads between a comparison and its uses": (
        f".const .align 4 .b32 table[] = {{1, 20, 300, 4000}}; {formulas.BODY}\n"
        "mov.u32 t, %nctaid.y; mov.u32 u, %nctaid.z; mov.u64 x, table; mad.wide.u32 x, t, 2, x; setp.eq.u32 p, u, 2;"
        "selp.u64 y, 6, 2, p; add.u64 y, y, x; ld.const.u32 r, [y]; selp.u32 t, 10, 6, p; cvt.u64.u32 y, t;"
        "add.u64 y, y, x; ld.const.u32 t, [y]; selp.u32 r, t, r, p; ld.const.u32 u, [x+10]; selp.u32 u, t, u, p;"
        "add.u32 r, r, u; ld.const.u32 u, [x+-2]; selp.u32 u, r, u, p; add.u32 r, r, u;",
        lambda a: 4021,
    ),
    "load before a barrier, for a later branch": (
        f".shared .b32 words[256]; {formulas.BODY}\nmov.u32 t, %tid.x; shfl.sync.idx.b32 v, t, 0, 31, -1;"
        "st.shared.u32 words[t], t; bar.sync 0; xor.b32 u, t, 128; ld.shared.u32 u, words[u]; bar.sync 0;"
        "mov.u32 r, 0; setp.lt.u32 p, v, 128; @p bra L;"
        "nanosleep.u32 100; setp.gt.u32 q, v, 255; @q bra L;"  # so that the other warps get ahead
        "add.u32 r, u, 1; st.global.u32 [o+4], r;"
        "L: st.volatile.shared.u32 words[t], a;",
        lambda a, b, c, thread: max(thread - 127, 0),
    ),
    "carry in a loop, and again after it": (
        "and.b32 t, b, 3; mov.u32 v, 0;"
        "L: mad.lo.u32 a, a, 5, 1; mov.b64 x, {a, v}; mov.b64 y, {c, t}; add.u64 x, x, y; mov.b64 {u, v}, x;"
        "sub.s32 t, t, 1; setp.ge.s32 p, t, 0; @p bra L;"
        "mov.b64 x, {a, v}; mov.b64 y, {c, b}; add.u64 x, x, y; mov.b64 {u, r}, x;",
        carries_of_rounds,
    ),
    "uniform choice and branch on one comparison": (
        "ld.param.u64 x, [data]; ld.global.nc.u64 y, [x+24]; mov.u32 t, %nctaid.x; add.u32 u, t, 7;"
        "setp.lt.u64 p, y, 0xffffffffffffff00; selp.b32 r, t, u, p; st.volatile.global.u32 [o], r; @p bra L;"
        "st.volatile.global.u32 [o+4], r; L: st.volatile.global.u32 [o], a;",
        lambda a: len(formulas.ROWS) // 256,
    ),
    "uniform choice between a function's arrays": (
        ".func (.reg .b32 y) pick(.reg .b32 n) { .local .b8 A[3], B[3], C[3]; .reg .b64 a, b, c; .reg .b32 t;"
        ".reg .pred p; st.local.u8 [A], 1; st.local.u8 [B], 2; st.local.u8 [C], 3;"
        "mov.u64 a, A; mov.u64 b, B; mov.u64 c, C; mov.u32 t, %nctaid.y;"
        "setp.eq.u32 p, t, 1; selp.b64 a, a, b, p; ld.local.u8 y, [a];"
        "setp.eq.u32 p, t, 2; selp.b64 b, c, b, p; ld.local.u8 t, [b]; mad.lo.u32 y, t, 10, y;"
        "mov.u32 t, %nctaid.z; setp.eq.u32 p, t, 1; selp.b64 c, c, b, p; ld.local.u8 t, [c]; mad.lo.u32 y, t, 100, y;"
        "setp.eq.u32 p, n, 0; @p ret; sub.u32 t, n, 1; call (t), pick, (t); add.u32 y, y, t; ret; }"
        f"{formulas.BODY}\nand.b32 t, a, 1; call (r), pick, (t);",
        lambda a: 321 * (1 + a % 2),
    ),
    "comparison of uniform halves": (
        ".reg .b16 k; ld.param.u64 x, [data]; ld.global.nc.f32 f, [x+12]; ld.global.nc.b16 k, [x+8];"
        "cvt.rn.f16.f32 h, f; setp.ge.ftz.f16 p, h, k; setp.ltu.ftz.f16 q, h, k;"
        "selp.u32 t, 7, 0, p; selp.u32 u, 7, 0, q; add.u32 r, t, u;",
        lambda a: 7,
    ),
    "conversion to half of a uniform value": (
        "mov.u32 t, %nctaid.y; cvt.rn.f32.u32 f, t; cvt.rn.f16.f32 h, f; cvt.u32.u16 r, h;",
        lambda a, b, c: 0x3C00,
    ),
}

TWO_PATHS_FROM_THE_ENTRY = """target triple = "amdgcn-amd-amdhsa"
define float @test(<4 x half> %a, i32 inreg %n) "amdgpu-agpr-alloc"="0" {
  %sums = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(
      <4 x half> %a, <4 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %is_long = icmp eq i32 %n, 0
  br i1 %is_long, label %long, label %short
long:
  call void @llvm.amdgcn.s.nop(i16 7)
  br label %join
short:
  call void @llvm.amdgcn.s.nop(i16 0)
  br label %join
join:
  call void @llvm.amdgcn.wave.barrier()
  %sum = extractelement <4 x float> %sums, i32 0
  %twice = fadd float %sum, %sum
  ret float %twice
}
"""

LLVM_SOURCES = ROOT / "tests/end-to-end/llvm-faults"
TABLE = (ROOT / "codegen-amdgpu/repairs/faults.def").read_text()
REPAIRS = re.findall(r'^REPAIR\((\w+), ".*",\s+"(.*)", (\w+)\)$', TABLE, re.MULTILINE)


def goes_wrong(kernel, target, *options, code=None):
    if kernel in FORMULAS:
        return bool(formulas.check((kernel, FORMULAS[kernel], target), options, code))
    if drawn := re.fullmatch(r"(\w+) (\d+)", kernel):
        random = random_kernels.FAMILIES[drawn[1]](int(drawn[2])).launch()
        translated = launch.run(harness.TOOL, random, [*launch.device_options(target), "--exact-ftz", *options])
        return translated != launch.run(harness.TOOL, random, ["--device", "interpreter", "-O0"])
    case = cases.read(next(harness.CORPUS.glob(f"kernels/{kernel}.case*")))
    return bool(case.mismatch(launch.run(harness.TOOL, case.launch, [*launch.device_options(target), *options], code)))


def check_repair(row):
    name, kernel, target = row
    if goes_wrong(kernel, target, "--verify"):
        return [f"{name}: its kernel fails in spite of it"]
    is_needed = goes_wrong(kernel, target, "--verify", f"--disable-passes=repair_{name}")
    return [] if is_needed else [f"{name}: it guards nothing"]


class LlvmFaults(harness.TestCase):
    def test_formulas(self):
        self.assertEqual(formulas.failures_of(FORMULAS), [])

    def test_each_repair_is_needed(self):
        self.assertEqual(len(REPAIRS), TABLE.count("\nREPAIR("))
        self.assertEqual(harness.failures_of(check_repair, [row for row in REPAIRS if row[2] != "none"]), [])

    def test_repairs_that_no_ptx_reaches_are_needed(self):
        repaired_llc = Path(harness.TOOL).parent / "tests/repaired_llc"
        for name, kernel, _ in (row for row in REPAIRS if row[2] == "none"):
            with self.subTest(name):
                command = [repaired_llc, "gfx942", LLVM_SOURCES / f"{name}.ll", "k.o"]
                self.assertFalse(self.goes_wrong_after(command, kernel, "gfx942"))
                self.assertTrue(self.goes_wrong_after([*command, f"repair_{name}"], kernel, "gfx942"))

    def test_shorter_path_is_followed_into_the_entry_block(self):
        """MI300 ISA 7.5: the sum needs 7 wait states after this product, and the short path has 4."""
        source = self.write("k.ll", TWO_PATHS_FROM_THE_ENTRY)
        self.command(harness.BUILD / "tests/repaired_llc", "gfx942", source, "k.o")
        listing = self.command("llvm-objdump-22", "-d", "k.o").stdout
        path = ["v_mfma", "s_cmp", "s_cbranch", "s_nop 0", "s_cbranch_execnz 1", "s_nop 7", "s_nop 2", "v_add_f32"]
        self.assertRegex(listing, r".*\n\s*".join(path))

    def test_switching_a_repair_off_warns(self):
        process = self.tool("compile", harness.SAXPY, "--arch", "gfx1100", "--disable-passes=repair_clamp", "-o", "k")
        self.assertIn("warning: a repair is off", process.stderr)

    def goes_wrong_on_llc(self, kernel, source, options):
        """`options` start with -mcpu."""
        command = ["llc-22", *options, "-filetype=obj", source, "-o", "k.o"]
        return self.goes_wrong_after(command, kernel, options[0].removeprefix("-mcpu="))

    def goes_wrong_after(self, command, kernel, target):
        """The command writes k.o. A crash counts, but an error message does not."""
        process = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        if process.returncode < 0:
            return True
        self.assertEqual(process.returncode, 0, process.stderr)
        self.command("ld.lld-22", "-shared", "k.o", "-o", "k.hsaco")
        self.tool("info", "k.hsaco")
        return goes_wrong(kernel, target, code=self.folder / "k.hsaco")

    def test_stock_llc_has_each_fault(self):
        kernels = {name: kernel for name, kernel, _ in REPAIRS}
        sources = sorted(LLVM_SOURCES.iterdir())
        self.assertEqual(kernels.keys(), {source.stem for source in sources})
        for source in sources:
            with self.subTest(source.stem):
                text = source.read_text()
                options = text.splitlines()[0].split()[2:]
                if hazard := re.search("^[;#] wrong: (.*)", text, re.MULTILINE):
                    self.assertRegex(self.command("llc-22", *options, source, "-o", "-").stdout, hazard[1])
                else:
                    self.assertTrue(self.goes_wrong_on_llc(kernels[source.stem], source, options))

    def test_division_leaves_llvm_nothing_undefined(self):
        """The passes that llc runs, and we leave out, would make use of it."""
        for kernel in "quotient that is not chosen", "quotient that overflows":
            ptx = self.write("k.ptx", formulas.ptx_of(FORMULAS[kernel][0]))
            self.tool("compile", ptx, "--arch", "gfx1100", "--emit", "llvm", "-o", "k.ll")
            self.assertFalse(self.goes_wrong_on_llc(kernel, "k.ll", ["-mcpu=gfx1100"]), kernel)
