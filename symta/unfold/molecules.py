"""Molecular graphs from SMILES, through RDKit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symta.arrays import Floats
from symta.errors import InputError, MissingExtraError
from symta.unfold.graph import Graph

ELEMENTS = ("C", "N", "O", "S", "P", "F", "Cl", "Br", "I")
BOND_TYPES = ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")
BOND_FEATURES = len(BOND_TYPES) + 2


@dataclass(frozen=True, eq=False)
class Molecule:
    """Heavy atoms and their bonds. Each feature describes one atom or one bond, never the whole."""

    smiles: str  # Canonical, without stereochemistry or isotopes, which the features ignore.
    graph: Graph
    atoms: Floats
    bonds: Floats

    @classmethod
    def from_smiles(cls, smiles: str) -> "Molecule":
        try:
            from rdkit import Chem, rdBase
        except ImportError:
            raise MissingExtraError("chem") from None
        # RDKit stops quietly at a space or a letter outside ASCII, and would read "CC O" as ethane.
        whole = isinstance(smiles, str) and re.fullmatch("[!-~]+", smiles.strip())
        with rdBase.BlockLogs():
            parsed = Chem.MolFromSmiles(smiles.strip()) if whole else None
        if parsed is None:
            raise InputError(f"{smiles!r} is not the SMILES of a valid molecule")
        bonds = list(parsed.GetBonds())
        ends = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds]
        return cls(
            Chem.MolToSmiles(parsed, isomericSmiles=False),
            Graph.from_edges(parsed.GetNumAtoms(), ends),
            np.array([_atom_features(atom) for atom in parsed.GetAtoms()], dtype=float),
            np.array([_bond_features(b) for b in bonds], dtype=float).reshape(-1, BOND_FEATURES),
        )


def _one_hot(value: object, choices: Iterable[object]) -> list[bool]:
    return [value == choice for choice in choices]


def _bond_features(bond: Any) -> list[bool]:
    return [*_one_hot(bond.GetBondType().name, BOND_TYPES), bond.GetIsConjugated(), bond.IsInRing()]


def _atom_features(atom: Any) -> list[float]:
    bonds = np.array([_bond_features(bond) for bond in atom.GetBonds()]).reshape(-1, BOND_FEATURES)
    return [
        *_one_hot(atom.GetSymbol(), ELEMENTS),
        atom.GetSymbol() not in ELEMENTS,
        *_one_hot(atom.GetDegree(), range(5)),
        *_one_hot(atom.GetTotalNumHs(), range(4)),
        *_one_hot(atom.GetHybridization().name, ("SP", "SP2", "SP3")),
        *(atom.IsInRingSize(size) for size in range(3, 8)),
        atom.IsInRing(),
        atom.GetIsAromatic(),
        atom.GetFormalCharge(),
        atom.GetMass() / 100,
        *bonds.sum(axis=0) / 2,
    ]
