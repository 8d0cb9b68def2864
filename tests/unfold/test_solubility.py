"""The benchmark's method: what it reads, and what each network may see."""

import numpy as np
import pytest

from benchmarks import solubility
from symta.errors import InputError

ALKANES = "".join(f"{'C' * n},9,{-n / 2}\n" for n in range(1, 13))


@pytest.mark.parametrize("validate", [False, True])
def test_no_molecule_is_both_taught_and_scored(validate):
    keys = np.random.default_rng(0).integers(200, size=500).astype(str)
    tests = [test for _, test in solubility.splits(keys, False)]
    assert sorted(np.concatenate(tests)) == [*range(500)]
    for (train, scored), test in zip(solubility.splits(keys, validate), tests, strict=True):
        assert not {*keys[train]} & {*keys[scored], *keys[test]}
        assert validate == {*keys[scored]}.isdisjoint(keys[test])


def test_the_table_as_a_spreadsheet_saves_it(tmp_path):
    pytest.importorskip("rdkit")
    path = tmp_path / "table.csv"
    path.write_text(f"SMILES, logp, Solubility\n{ALKANES}\n", "utf-8-sig", newline="\r\n")
    molecules, targets = solubility.read_table(path)
    assert [-len(molecule.graph) / 2 for molecule in molecules] == targets.tolist()


@pytest.mark.parametrize("row", ["C1C,0,1", "CC,0,nan", "CC,0,", "CC,0", "CC,0,1,5"])
def test_a_bad_row_is_named(tmp_path, row):
    pytest.importorskip("rdkit")
    (tmp_path / "table.csv").write_text(f"smiles,logp,solubility\n{ALKANES}{row}\n")
    with pytest.raises(InputError, match="line 14"):
        solubility.read_table(tmp_path / "table.csv")


def test_both_networks_learn_to_count_carbons():
    pytest.importorskip("rdkit")
    pytest.importorskip("torch")
    sizes, train, test = np.arange(3, 10), np.array([0, 1, 3, 5, 6]), np.array([2, 4])
    alkanes = [solubility.Molecule.from_smiles("C" * n) for n in sizes]
    parts = {name: [solubility.unfold(m, name) for m in alkanes] for name in ("inner", "outer")}
    for found in solubility.predict(parts, 40, train, sizes[train], test).values():
        np.testing.assert_allclose(found, sizes[test], atol=0.5)
