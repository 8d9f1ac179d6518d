"""Every proof of a yes: covers, and the lemmas that combine them (cases 1, 2, 7 to 11 and 15).

The covers come from a search in ``compare``, and from the saved proof in ``verify``.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import NamedTuple

from motif_theory.architectures import Architecture
from motif_theory.motifs.canonical import quotient_classes
from motif_theory.motifs.homomorphism import find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.cover import Cover
from motif_theory.refinement.known_weights import shows_weights
from motif_theory.refinement.reversal import reversals

LOOP = Motif.parse("a(x,y), b(y,x)", "loop")

Covers = tuple[Cover, ...]
# The relations of a motif that are reversed, and a position at which a colouring is then stable.
Form = tuple[frozenset[int], int]


class Proof(NamedTuple):
    case: int
    covers: Covers


@dataclass(frozen=True)
class Prover:
    """Proves what ``model`` refines, from the covers that ``covers_of`` gives for a motif."""

    model: Architecture
    covers_of: Callable[[Motif], Iterable[Cover]]

    def prove(self, other: Architecture, target: Motif) -> Proof | None:
        """That the model's fixed point is stable under a motif, as the other lifts it."""
        if self.model.inverses != other.inverses:
            return None
        positions = range(1 if other.directed else target.arity)
        if other.weighted:
            return self._weights(target, other.distinct)
        sees_repeats = self.model.weighted and not self.model.distinct
        if self.model.distinct == other.distinct or target.arity == 1:
            return self._tuples(target, positions)
        if sees_repeats and (proof := self._covered(target, positions)):
            return proof
        if not (whole := self._tuples(target, positions)):
            return None
        # Plain tuples are the distinct ones of all quotients. Distinct ones are the difference.
        parts = [self._tuples(x, range(x.arity)) for x in quotient_classes([target])[1:]]
        return Proof(10, _union([whole, *filter(None, parts)])) if all(parts) else None

    def prove_together(self, other: Architecture) -> list[Proof] | None:
        """Case 15, which needs all of the other's motifs: a coarser colouring is stable under them.

        It is the finest in which a colour fixes that of the inverse, with the query marked.
        """
        if not (self.model.inverses and other.inverses and other.is_plain) or self.model.distinct:
            return None
        proofs = []
        for target in other.motifs:
            if not (proof := self._two_sided(target, range(1 if other.directed else target.arity))):
                return None
            proofs.append(proof)
        return proofs

    def sees_inverses(self) -> Proof | None:
        """That each relation knows its inverse, up to relations with just the same facts."""
        model = self.model
        if not (model.inverses and model.weighted) or model.distinct:
            return None
        proof = self._weights(LOOP, distinct=False)
        return proof and Proof(9, proof.covers)

    def _tuples(self, target: Motif, positions: Sequence[int]) -> Proof | None:
        if proof := self._covered(target, positions):
            return proof
        widest = max((motif.arity for motif in self.model.motifs), default=0)
        if not self.model.inverses or self.model.distinct or widest < target.arity:
            return None
        known = self._reversed_forms(target)
        if known and (inverse := self.sees_inverses()):
            return Proof(9, _union([inverse, next(iter(known.values()))]))
        wanted = [(frozenset[int](), position) for position in positions]
        _complete_rectangles(known, target.arity, wanted)
        return Proof(8, _union(map(known.__getitem__, wanted))) if {*wanted} <= {*known} else None

    def _two_sided(self, target: Motif, positions: Sequence[int]) -> Proof | None:
        everything = {*range(target.arity)}
        if target.arity > 3 or (target.arity == 3 and not _folds_in_pairs(target)):
            return None
        forms = self._reversed_forms(target)
        used: list[Proof] = []
        for i in positions:
            for j in everything - {i} or {i}:
                # A third position reads colours that its reversal only renames.
                known = {(turned & {i, j}, k): proof for (turned, k), proof in forms.items()}
                known = {key: proof for key, proof in known.items() if key[1] in (i, j)}
                wanted = [(frozenset[int](), i), (frozenset({i}), i)]
                _complete_rectangles(known, target.arity, wanted)
                if not {*wanted} <= {*known}:
                    return None
                used += map(known.__getitem__, wanted)
        return Proof(15, _union(used))

    def _reversed_forms(self, target: Motif) -> dict[Form, Proof]:
        return {
            (frozenset(turned), position): proof
            for turned, variant in reversals(target)
            for position, proof in self._by_position(variant).items()
        }

    def _covered(self, target: Motif, positions: Sequence[int]) -> Proof | None:
        found = self._by_position(target)
        if not {*positions} <= {*found}:
            return None
        return Proof(found[0].case, _union(found[position] for position in positions))

    def _by_position(self, target: Motif) -> dict[int, Proof]:
        found: dict[int, Proof] = {}
        for cover in self.covers_of(target):
            for position in range(target.arity):
                if cover.reaches(position, self.model):
                    found.setdefault(position, Proof(cover.case, (cover,)))
            if len(found) == target.arity:
                break
        return found

    def _weights(self, target: Motif, distinct: bool) -> Proof | None:
        if not self.model.weighted or (self.model.distinct and not distinct and target.arity > 1):
            return None
        for cover in self.covers_of(target):
            if shows_weights(self.model, cover):
                return Proof(11, (cover,))
        return None


def _folds_in_pairs(target: Motif) -> bool:
    """Whether, for any two of three relations, the motif with them merged maps into the motif
    with the third kept, and with the merged relation going to one of the two.
    """

    def folds(kept: int, gone: int) -> bool:
        merged = target.quotient([kept if r == gone else r for r in range(3)])
        images = {name: name for name in merged.relations}
        images[target.relations[min(kept, gone)]] = target.relations[kept]
        return find_homomorphism(merged, target, relations=images) is not None

    return all(folds(j, k) or folds(k, j) for j, k in combinations(range(3), 2))


def _complete_rectangles(known: dict[Form, Proof], arity: int, wanted: list[Form]) -> None:
    """Add what Lemma 3 gives, until the wanted forms are known or nothing is new."""
    size = -1
    while size != len(known) and not {*wanted} <= {*known}:
        size, corners = len(known), sorted({turned for turned, _ in known}, key=sorted)
        for base, (i, j) in product(corners, permutations(range(arity), 2)):
            needed = (base, i), (base, j), (base ^ {i}, i), (base ^ {j}, i)
            if (base ^ {i, j}, i) not in known and all(key in known for key in needed):
                known[base ^ {i, j}, i] = Proof(8, _union(map(known.__getitem__, needed)))


def _union(proofs: Iterable[Proof]) -> Covers:
    return tuple({id(cover): cover for proof in proofs for cover in proof.covers}.values())
