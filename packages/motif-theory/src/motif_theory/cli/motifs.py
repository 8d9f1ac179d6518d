"""The commands that show motifs, and the maps between them."""

from pathlib import Path
from typing import Annotated

import typer

import motif_theory as theory
from motif_theory.architectures import as_architecture
from motif_theory.cli.common import (
    JsonFlag,
    Overwrite,
    check_new_picture,
    print_json,
    print_table,
    show,
)
from motif_theory.cli.options import (
    Inverses,
    MotifSet,
)
from motif_theory.errors import InputError, counted
from motif_theory.motifs import catalogue


def list_motifs(
    motifs: Annotated[str | None, typer.Argument(metavar="[S]", help="List this set's.")] = None,
    classes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="List all motifs of up to N facts.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the named motifs and sets."""
    found = [
        *as_architecture(motifs or ()).motifs,
        *(theory.motif_classes(classes) if classes else ()),
    ]
    sets = (
        {}
        if motifs or classes
        else {name: members.split() for name, members in catalogue.SETS.items()}
    )
    found = found if not sets else list(theory.motif_set(catalogue.MOTIFS))
    if as_json:
        return print_json({"motifs": [motif.to_dict() for motif in found], "sets": sets})
    rows = [[motif.name or "", str(motif)] for motif in found]
    rows += [[name, " + ".join(members) or "no motif"] for name, members in sets.items()]
    return print_table(
        ["name", "is"], rows + [list(row) for row in catalogue.FAMILIES.items() if sets]
    )


def core(motifs: MotifSet, as_json: JsonFlag = False) -> None:
    """Print the core of each motif: the fewest of its facts that match the same tuples."""
    cores = {motif: str(theory.core(motif)) for motif in as_architecture(motifs).motifs}
    show([{**m.to_dict(), "core": text} for m, text in cores.items()], cores.values(), as_json)


def hom(
    source: Annotated[str, typer.Argument(metavar="P", help="A motif.")],
    target: Annotated[str, typer.Argument(metavar="Q", help="The motif to map it into.")],
    relation_preserving: Annotated[
        bool, typer.Option("--relation-preserving", help="A bijection on relations.")
    ] = False,
    core_onto: Annotated[bool, typer.Option("--core-onto", help="Onto the core of Q.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find a homomorphism from one motif to another."""
    if relation_preserving and core_onto:
        raise InputError("Give --relation-preserving or --core-onto, not both.")
    one, other = _one_motif(source), _one_motif(target)
    if core_onto:
        found = theory.find_core_onto(one, other)
    else:
        found = theory.find_homomorphism(one, other, relation_preserving=relation_preserving)
    lines = [
        f"{kind}: {', '.join(f'{name} -> {image}' for name, image in maps.items())}"
        for kind, maps in (found.to_dict() if found else {}).items()
    ]
    result = {"exists": bool(found), "homomorphism": found and found.to_dict()}
    show(result, lines or ["There is no such homomorphism."], as_json)


def draw(
    motifs: MotifSet,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture: .svg or .png.")],
    missed_by: Annotated[
        str | None, typer.Option(metavar="S", help="Draw the witness that this set misses S.")
    ] = None,
    inverses: Inverses = False,
    overwrite: Overwrite = False,
) -> None:
    """Draw the motifs of a set, or a witness."""
    check_new_picture(out, overwrite)
    if missed_by is None:
        return theory.draw(motifs, out)
    verdict = theory.refines(missed_by, motifs, inverses)
    if not verdict.witness:
        cause = "it is too large to colour" if verdict.holds is False else verdict.reason
        raise InputError(f"There is no witness to draw: {cause}.")
    return theory.draw(verdict.witness, out)


def _one_motif(text: str) -> theory.Motif:
    if len(motifs := as_architecture(text).motifs) != 1:
        raise InputError(f"{text!r} has {counted(len(motifs), 'motif')}, and this needs one.")
    return motifs[0]
