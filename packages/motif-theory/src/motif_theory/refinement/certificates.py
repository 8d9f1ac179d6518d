"""A comparison as files, and a check of those that trusts nothing in the decision procedure."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from motif_theory.errors import InputError
from motif_theory.graphs.reading import read_triples
from motif_theory.motifs.homomorphism import Homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.output.drawing import figure_bytes
from motif_theory.output.files import write_atomically
from motif_theory.output.tables import facts_as_tsv
from motif_theory.refinement.verdict import RELATIONS, Comparison
from motif_theory.refinement.witness import Witness
from motif_theory.text import FilePath, read_text

FORMAT_VERSION = 1
CERTIFICATE_FILE = "certificate.json"
# The key of each verdict, and the folder of its witness.
_DIRECTIONS = {"first_refines_second": "first-misses", "second_refines_first": "second-misses"}


class Check(NamedTuple):
    """``passed`` is None for a claim that comes with nothing to check."""

    claim: str
    passed: bool | None


def save_certificate(comparison: Comparison, folder: FilePath) -> list[Path]:
    """Write a comparison, and each witness as facts, links and pictures.

    Args:
        comparison: The result of ``compare``.
        folder: A folder that holds no certificate yet.

    Returns:
        The files that were written.
    """
    folder = Path(folder)
    for name in CERTIFICATE_FILE, *_DIRECTIONS.values():
        if (folder / name).exists():
            raise InputError(f"{folder} already holds {name}. Choose another folder.")
    text = json.dumps({"format_version": FORMAT_VERSION, **comparison.to_dict()}) + "\n"
    contents = {folder: {CERTIFICATE_FILE: text.encode()}}
    for key, name in _DIRECTIONS.items():
        if witness := getattr(comparison, key).witness:
            contents[folder / name] = {
                "graph.tsv": facts_as_tsv(witness.graph.triples()),
                "links.tsv": facts_as_tsv(witness.links),
                **{
                    f"witness.{kind}": figure_bytes(witness.figure(), kind)
                    for kind in ("svg", "png")
                },
            }
    for place, files in contents.items():
        write_atomically(place, files)
    return [place / name for place, files in contents.items() for name in files]


def verify(path: FilePath) -> list[Check]:
    """Check a saved comparison: each no by colouring its witness, each yes by applying its maps.

    Args:
        path: The folder, its ``certificate.json``, or a file of ``compare --json``.

    Returns:
        Each ``claim``, and whether it ``passed``. That is None if there is nothing to check.
    """
    path = Path(path) / CERTIFICATE_FILE if Path(path).is_dir() else Path(path)
    text = read_text(path)
    try:
        return _checks(json.loads(text), path)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not a certificate: {cause}") from None


def _checks(saved: dict[str, Any], path: Path) -> list[Check]:
    if saved.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:  # compare --json has none
        raise InputError(
            f"its format version is {saved['format_version']!r}. Upgrade motif-theory."
        )
    verdicts, inverses = [saved[key] for key in _DIRECTIONS], saved["inverses"]
    second, first = ([Motif.parse(f["motif"]) for f in v["findings"]] for v in verdicts)
    checks = []
    for verdict, folder, motifs, others, names in zip(
        verdicts,
        _DIRECTIONS.values(),
        (first, second),
        (second, first),
        (("The first set", "the second"), ("The second set", "the first")),
        strict=True,
    ):
        if verdict["holds"]:
            pairs = zip(verdict["findings"], others, strict=True)
            covered = all(_covers(f["cover"], motifs, target, inverses) for f, target in pairs)
            checks.append(Check(" refines ".join(names), covered))
        elif verdict["holds"] is not None:
            witness = verdict["witness"] and Witness.from_dict(verdict["witness"])
            proved = witness.proves(motifs, others, inverses=inverses) if witness else None
            checks.append(Check(" does not refine ".join(names), proved))
            if witness and path.name == CERTIFICATE_FILE and (path.parent / folder).is_dir():
                facts, links = (
                    read_triples(path.parent / folder / f"{f}.tsv") for f in ("graph", "links")
                )
                same = set(facts) == set(witness.graph.triples()) and tuple(links) == witness.links
                checks.append(Check(f"The files in {folder} are that witness", same))
    holds = verdicts[0]["holds"], verdicts[1]["holds"]
    agrees = saved["relation"] == RELATIONS.get(holds, "unknown")
    return [*checks, Check(f"So the relation is {saved['relation']}", agrees)]


def _covers(cover: Any, motifs: list[Motif], target: Motif, inverses: bool) -> bool:
    if not cover or (by := Motif.parse(cover["by"])) not in motifs:
        return False
    chosen, turned = cover["relation"], cover["reversed"]
    by = by.reversed([by.relations.index(name) for name in turned])
    there, back = (Homomorphism(**maps) for maps in cover["homomorphisms"])
    if not (_maps_into(there, by, target) and _maps_into(back, target, by)):
        return False
    if chosen is None:
        round_trip = all(back.relations[there.relations[name]] == name for name in by.relations)
        return round_trip and by.arity == target.arity and not turned
    images = [back.relations[name] for name in target.relations]
    return images == [chosen] and chosen not in turned and (inverses or not turned)


def _maps_into(maps: Homomorphism, source: Motif, target: Motif) -> bool:
    return set(map(maps, source.triples())) <= set(target.triples())
