"""Comparing results with what was expected."""

from __future__ import annotations

import math
import struct

FLOAT_TYPES = {"f16": 16, "bf16": 16, "f32": 32, "tf32": 32, "f64": 64}


def as_float(kind: str, bits: int) -> float:
    code, size = {"f16": ("<e", 2), "f64": ("<d", 8)}.get(kind, ("<f", 4))
    return float(struct.unpack(code, (bits << 16 if kind == "bf16" else bits).to_bytes(size, "little"))[0])


def agree(kind: str, got: int, expected: int, ulps: int = 0, absolute: float = 0, relative: float = 0) -> bool:
    """Bit for bit, but any NaN equals any other, and floats may be given a tolerance."""
    lane = kind.removesuffix("x2")
    if got == expected or lane not in FLOAT_TYPES:
        return got == expected
    width = FLOAT_TYPES[lane]
    if lane != kind:
        return all(
            agree(lane, a, b, ulps, absolute, relative)
            for a, b in zip(divmod(got, 1 << width), divmod(expected, 1 << width))
        )
    a, b = as_float(kind, got), as_float(kind, expected)
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    sign = 1 << (width - 1)
    first, second = (sign - bits if bits & sign else bits for bits in (got, expected))
    is_near = bool(absolute or relative) and not math.isinf(b) and abs(a - b) <= absolute + relative * abs(b)
    return is_near or (ulps > 0 and abs(first - second) <= ulps)
