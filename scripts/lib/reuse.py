"""Random kernels that compute the same few things again and again, in and after loops and branches.

Many of their values are uniform at first. That is where a compiler must tell apart what one thread
sees from what its wave does: when it reuses, hoists or sinks a value, or keeps it in a scalar register.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from .generator import AS_WORD, REGISTER, Generator, Node, Place
from .statements import ARITHMETIC, IDIOMS, REGISTERS

# These end up in lane masks, carries or scalar registers.
FAVOURITES = """
setp.(eq|ne|lt|ge).(u32|s32) P, r, (r|0|2)
and.b32 t, r, (1|2); setp.(eq|ne).b32 P, t, 0
setp.(lt|eq).u64 P, d, d
setp.(lt|geu).f32 P, f, f
(and|or|xor).pred P, p, p
not.pred P, p
mov.pred P, (p|0|1)
selp.b32 R, (r|1), (r|0), p
selp.b64 D, d, d, p
(add|sub).u32 R, r, (r|1)
mad.lo.u32 R, r, 5, r
mov.u32 R, (r|r|0|%ctaid.x)
(add|sub).u64 D, d, (d|1)
mov.b64 a, {r, r}; (add|sub).u64 D, a, d
mov.b64 a, {r, r}; mov.b64 D, {r, r}; (add|sub).u64 D, a, D
mov.b64 {t, R}, d
mad.wide.(u32|s32) D, r, r, d
add.cc.u32 t, r, r; addc.u32 R, r, (r|0)
and.b32 t, r, 28; mov.u64 a, table; mad.wide.u32 a, t, 1, a; ld.const.u32 R, [a]
div.rn.f32 F, f, f
cvt.rn.f32.s32 F, r
""".strip().splitlines()

UNIFORM_STARTS = {
    "r": "ld.const.u32 t, [table+(0|4|8|12)]; mov.u32 X, %ctaid.x; mad.lo.u32 X, X, (1|77), t;",
    "d": "ld.const.u64 X, [table+(0|8|16|24)];",
    "f": "ld.const.s8 t, [table+(1|5|9)]; cvt.rn.f32.s32 X, t;",
    "p": "mov.u32 t, %ctaid.x; setp.(eq|ne).u32 X, t, 0;",
}
OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}
# r9 is never drawn, and takes results before they are overwritten unseen.
KEEP = "mad.lo.u32 r9, r9, 31, t;"
TESTS = ["mov.pred q, p;", "not.pred q, p;", "and.b32 t, r, (1|2|3); setp.(eq|ne).u32 q, t, 0;"]


class Reuse(Generator):
    def draw_roots(self) -> tuple[list[Node], list[Node]]:
        self.counts = {name: self.chance.randint(2, min(count, 5)) for name, (_, count) in REGISTERS.items()}
        self.exits: list[str] = []
        self.computations = [self.draw_computation() for _ in range(self.chance.randint(3, 10))]
        share = self.chance.choice([0.2, 0.5, 0.8])
        starts = [
            Node(self.choose(start).replace("X", f"{name}{index}"))
            for name, start in UNIFORM_STARTS.items()
            for index in range(self.counts[name])
            if self.chance.random() < share
        ]
        function = self.statements(Place(2, None, False, False), 3)
        return function, starts + self.statements(Place(3, self.whole_mask, True), self.chance.randint(3, 8))

    def register(self, name: str) -> str:
        return f"{name}{self.chance.randrange(self.counts[name])}"

    def draw_computation(self) -> str:
        """Its sources are settled, but not its results."""
        template = self.choose(self.chance.choice(self.chance.choice([FAVOURITES] * 3 + [ARITHMETIC, IDIOMS])))
        return re.sub(REGISTER, lambda match: match[0] if match[0].isupper() else self.register(match[0]), template)

    def statements(self, place: Place, count: int) -> list[Node]:
        kinds: list[Callable[[Place], Node]] = [self.repeated] * 12 + [self.access] * 2
        kinds += [self.leave] * 3 * (bool(self.exits) and not place.mask)
        kinds += [self.choice] * 3 * (place.depth > 0)
        kinds += [self.counted_loop] * 4 * (place.depth > 0) + [self.graph, self.switch] * (place.depth > 0)
        kinds += [self.warp] * 2 * bool(place.mask) + [self.call] * (place.may_call and self.chance.random() < 0.3)
        if place.has_whole_block and place.depth > 0:
            kinds += [self.exchange, self.uniform_loop]
        return [self.chance.choice(kinds)(place) for _ in range(count)]

    def vary(self, text: str) -> str:
        """Nearly the same work, which a late pass may find to share a part with the original."""
        sources = list(re.finditer(r"(?<=[ {])[rdfp]\d", text))
        if sources and self.chance.random() < 0.4:
            source = self.chance.choice(sources)
            return text[: source.start() + 1] + text[source.end() :]
        if self.chance.random() < 0.4:
            return re.sub(r"(?<=setp\.)\w+(?=\.[usb])", lambda match: OPPOSITES.get(match[0], match[0]), text)
        return text

    def repeated(self, _: Place, computation: str = "") -> Node:
        text = self.vary(computation or self.chance.choice(self.computations))
        guard = self.chance.choice([""] * 8 + ["@p ", "@!p "]) * (";" not in text)
        result = re.findall(r"(?<![\w.%])[RDHFGP]\b", text)[-1]
        name = self.register(result.lower())
        text = re.sub(rf"(?<![\w.%]){result}\b", name, text)
        keep = f"{AS_WORD[result.lower()]} {KEEP}".replace("X", name)
        return Node(self.spell(f"{guard}{text}; ") + keep * (self.chance.random() < 0.6))

    def leave(self, _: Place) -> Node:
        """Ends a round of a loop, or the loop, from any depth inside it."""
        return Node(self.spell(f"{self.chance.choice(TESTS)} @q bra {self.chance.choice(self.exits)};"))

    def counted_loop(self, place: Place) -> Node:
        """Its counter is uniform, and may be read after it. One of its computations follows it too."""
        counter, bound, again, on, done = (self.name() for _ in range(5))
        self.exits += [on, done]
        body = self.inner(place) + self.inner(place)
        del self.exits[-2:]
        echo = self.chance.choice(self.computations)
        body.insert(self.chance.choice([0, len(body)]), self.repeated(place, echo))
        text = f".reg .b32 {counter}, {bound}; and.b32 {bound}, (r|r|3), 3; mov.u32 {counter}, 0;\n{again}:\n"
        text += f"(mov.u32 R, {counter};|) {{}}{on}: add.u32 {counter}, {counter}, 1;"
        text += f" setp.le.u32 q, {counter}, {bound}; @q bra {again};\n{done}: (mov.u32 R, {counter};||) {{}}"
        return Node(self.spell(text), [body, [self.repeated(place, echo)]])
