"""Kernels that mix .ftz with operations that keep subnormals. The results follow from the PTX ISA."""

import math
import re
import struct

import formulas
import harness
from formulas import BODY, float_bits
from harness import HEAD, kernel
from lib import MAIN_TARGETS

SMALL = 0x80FFFFFF
OPERANDS = f".reg .f32 w; and.b32 t, a, {SMALL}; mov.b32 f, t; and.b32 t, b, {SMALL}; mov.b32 g, t;"


def ballast(modifier):
    """Enough operations to decide the mode."""
    return "mov.b32 w, c;" + f"fma.rn{modifier}.f32 w, w, w, w;" * 48 + "st.global.f32 [o+4], w;"


def small(word):
    return struct.unpack("f", struct.pack("I", word & SMALL))[0]


def flush(number):
    return math.copysign(0, number) if abs(number) < 2**-126 else number


def order(number):
    return number, math.copysign(1, number)


def added_in_memory(space, count):
    ptx = {"global": "add.u64 x, o, 8;", "shared": "mov.u32 t, %tid.x; mov.u64 x, cells; mad.wide.u32 x, t, 4, x;"}
    return ptx[space] + f"st.{space}.f32 [x], f;" + f"red.{space}.add.f32 [x], g;" * (count - 1)


def exact(x):
    return x


def operations(ftz, fit):
    """PTX that computes f from f and g, and the rule for it."""
    return {
        f"add{ftz}.f32 f, f, g;": lambda x, y: fit(fit(x) + fit(y)),
        f"sub{ftz}.f32 f, f, g;": lambda x, y: fit(fit(x) - fit(y)),
        f"add.rp{ftz}.f32 f, f, 1.0;": lambda x, y: 1 + 2**-23 * (fit(x) > 0),
        f"mul{ftz}.f32 f, f, 1.0;": lambda x, y: fit(x),
        f"mul{ftz}.f32 f, f, 4.0;": lambda x, y: fit(x) * 4,
        f"fma.rn{ftz}.f32 f, f, 2.0, g;": lambda x, y: fit(2 * fit(x) + fit(y)),
        f"div.rn{ftz}.f32 f, f, 3.0;": lambda x, y: fit(fit(x) / 3),
        f"abs{ftz}.f32 f, f; sqrt.rn{ftz}.f32 f, f;": lambda x, y: math.sqrt(abs(fit(x))),
        f"neg{ftz}.f32 f, f;": lambda x, y: -fit(x),
        f"min{ftz}.f32 f, f, g;": lambda x, y: min(fit(x), fit(y), key=order),
        f"max{ftz}.f32 f, f, 0.0;": lambda x, y: max(fit(x), 0.0, key=order),
        f"setp.lt{ftz}.f32 p, f, g; selp.f32 f, 1.0, 2.0, p;": lambda x, y: 2 - (fit(x) < fit(y)),
        f"setp.lt{ftz}.f32 p, f, 1.0; selp.f32 f, f, 1.0, p;": lambda x, y: x,
        f"cvt.rpi{ftz}.f32.f32 f, f;": lambda x, y: 1 if fit(x) > 0 else math.copysign(0, x),
        f"cvt{ftz}.f64.f32 x, f; add.f64 x, x, x; cvt.rn{ftz}.f32.f64 f, x;": lambda x, y: 2 * fit(x),
    }


def atomics():
    """Few additions are guarded in place, and many by a routine."""
    found = {}
    for space, fit in (("global", flush), ("shared", exact)):
        for count in (1, 4):

            def rule(x, y, fit=fit, count=count):
                for _ in range(count):
                    x = fit(struct.unpack("f", struct.pack("f", fit(x) + fit(y)))[0])
                return x

            for last in (f"atom.{space}.add.f32 w, [x], g;", f"cvta.{space}.u64 y, x; atom.add.f32 w, [y], g;"):
                found[f"{added_in_memory(space, count)} {last} st.global.f32 [o+12], w; ld.{space}.f32 f, [x];"] = rule
    return found


def formula(ptx, rule, modifier):
    text = f".shared .f32 cells[256]; {BODY}\n{OPERANDS} {ptx} mov.b32 r, f; {ballast(modifier)}"
    return text, lambda a, b: float_bits(rule(small(a), small(b)))


class Subnormals(harness.TestCase):
    def test_each_operation_in_each_mode(self):
        rules = {**operations("", exact), **operations(".ftz", flush), **atomics()}
        cases = {
            f"{ptx} among fma{modifier}": formula(ptx, rule, modifier)
            for ptx, rule in rules.items()
            for modifier in ("", ".ftz")
        }
        self.assertEqual(formulas.failures_of(cases), [])

    def test_product_keeps_a_subnormal_sum_in_a_kernel_that_flushes(self):
        product = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {f, g, w, s3}, {t, t, t, t}, {t, t}, {f, f, f, f};"
        ptx = ".reg .f32 s3; shr.u32 t, u, 16;" + product
        self.assertEqual(formulas.failures_of({"mma": formula(ptx, lambda x, y: x + 0, ".ftz")}), [])

    def test_a_minority_costs_only_itself(self):
        start = "ld.param.u64 %rd1, [out]; mov.u32 %r1, %tid.x; mad.wide.u32 %rd2, %r1, 8, %rd1;"
        start += "ld.global.f32 %f0, [%rd2];" + "fma.rn.ftz.f32 %f0, %f0, %f0, %f0;" * 32
        product = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {%r1, %r1}, {%r1}, "
        for other in (
            "add.f32 %f0, %f0, %f0;",
            "tanh.approx.f32 %f0, %f0;",
            "div.rn.f32 %f0, 3.0, %f0;",
            "red.add.f32 [%rd2+4], %f0;",
            product + "{%f0, %f0, %f0, %f0};",
        ):
            for arch in MAIN_TARGETS:
                with self.subTest(other=other, arch=arch):
                    code = self.assembly(HEAD + kernel(start + other + "st.global.f32 [%rd2], %f0;"), arch)
                    self.assertEqual(re.findall("v_cmp_class", code), [])
