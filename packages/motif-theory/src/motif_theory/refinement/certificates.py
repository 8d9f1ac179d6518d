"""A comparison as files, and the check of those."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from motif_theory.architectures import Architecture
from motif_theory.errors import InputError
from motif_theory.graphs.reading import read_triples
from motif_theory.motifs.motif import Motif
from motif_theory.output.drawing import figure_bytes
from motif_theory.output.files import write_atomically
from motif_theory.output.tables import facts_as_tsv
from motif_theory.refinement.checks import check_no, check_yes
from motif_theory.refinement.verdict import RELATIONS, Comparison
from motif_theory.refinement.witness import Witness
from motif_theory.text import FilePath, read_text

FORMAT_VERSION = 2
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
    """Check a saved comparison: each yes by applying its maps, and each no by colouring its
    witness. A no with no witness has its integer certificate or its theorem's condition checked.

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
    if saved.get("format_version", 1) not in range(1, FORMAT_VERSION + 1):  # --json has none
        raise InputError(
            f"its format version is {saved['format_version']!r}. Upgrade motif-theory."
        )
    saved = saved if "first" in saved else _upgraded(saved)
    first, second = (Architecture.from_dict(saved[key]) for key in ("first", "second"))
    verdicts, checks = [saved[key] for key in _DIRECTIONS], []
    for verdict, folder, models, names in zip(
        verdicts,
        _DIRECTIONS.values(),
        ((first, second), (second, first)),
        (("The first set", "the second"), ("The second set", "the first")),
        strict=True,
    ):
        if verdict["holds"]:
            checks.append(Check(" refines ".join(names), check_yes(verdict, *models)))
        elif verdict["holds"] is not None:
            checks.append(Check(" does not refine ".join(names), check_no(verdict, *models)))
            if verdict["witness"] and path.name == CERTIFICATE_FILE:
                checks += _check_files(Witness.from_dict(verdict["witness"]), path.parent / folder)
        # Each direction lists the other's motifs, which must be those that were checked.
        listed = [Motif.parse(f["motif"]) for f in verdict["findings"] if f["motif"]]
        if tuple(listed) != models[1].motifs:
            checks.append(Check(f"The findings are about the motifs of {names[1]}", False))
    holds = verdicts[0]["holds"], verdicts[1]["holds"]
    agrees = saved["relation"] == RELATIONS.get(holds, "unknown")
    return [*checks, Check(f"So the relation is {saved['relation']}", agrees)]


def _check_files(witness: Witness, folder: Path) -> list[Check]:
    if not folder.is_dir():
        return []
    facts, links = (read_triples(folder / f"{name}.tsv") for name in ("graph", "links"))
    same = set(facts) == set(witness.graph.triples()) and tuple(links) == witness.links
    return [Check(f"The files in {folder.name} are that witness", same)]


def _upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 1 is about plain sets, which its findings list, and has one cover for a motif."""
    for key, side in zip(_DIRECTIONS, ("second", "first"), strict=True):
        findings = saved[key]["findings"]
        motifs = [{"facts": finding["motif"], "name": finding["name"]} for finding in findings]
        saved[side] = {"motifs": motifs, "inverses": saved["inverses"]}
        for finding in findings:
            covers = [finding["cover"] | {"covered": finding["motif"]}] if finding["cover"] else []
            finding |= {"covers": covers, "by_theorem": False}
    return saved
