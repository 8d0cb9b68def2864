"""`symta export`, and proving its files again."""

import json
import subprocess
import sys
from functools import cache
from hashlib import sha256

import numpy as np
import pytest
from click.testing import CliRunner

import symta
from symta.cli import main
from symta.errors import InputError, LimitError
from symta.export.certified import NotProved
from symta.export.files import export_network
from symta.export.inputs import onnx_feed
from tests.export.runtimes import session
from tests.values import replace

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

from symta.export.pytorch import load_module, to_torch  # noqa: E402

FORMATS = ("npz", "pt", "onnx")


@cache
def proved(name="tomita4", **options):
    return symta.certify(symta.example(name), **options)


def command(*words):
    return CliRunner().invoke(main, ["export", *map(str, words)])


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("name", "encoding", "dtype"),
    [
        ("tomita4", "biasless", "bfloat16"),
        ("red_black", "biasless", "float32"),
        ("red_black", "biased", "float16"),
        ("arithmetic", "first-order", "float64"),
    ],
)
def test_an_export_is_proved_again(name, encoding, dtype, kind, tmp_path):
    certificate = proved(name, encoding=encoding, dtype=dtype)
    path = export_network(certificate, tmp_path / f"network.{kind}").path
    again = symta.certify(symta.example(name), weights=path, dtype=dtype)
    assert (again.verdict, again.problem.scope) == ("proved", "all-units")
    assert again.max_weight == certificate.max_weight


def test_every_format_carries_the_hash_of_the_file(tmp_path):
    path = tmp_path / "certificate.json"
    symta.write_certificate(proved(), path)
    path.write_bytes(path.read_bytes() + b"\n")
    wanted = sha256(path.read_bytes()).hexdigest()
    for kind in FORMATS:
        result = command(path, "-o", tmp_path / f"n.{kind}", "--json")
        assert (result.exit_code, json.loads(result.stdout)["certificate_sha256"]) == (0, wanted)
    assert np.load(tmp_path / "n.npz")["certificate_sha256"] == wanted
    assert load_module(tmp_path / "n.pt").certificate_sha256 == wanted
    assert session(tmp_path / "n.onnx").get_modelmeta().custom_metadata_map[
        "certificate_sha256"
    ] == (wanted)


def test_a_state_dict_loads_safely_and_restores_the_module(tmp_path):
    path, words = export_network(proved(), tmp_path / "n.pt").path, ["0 0 0", "1 0 0", []]
    module = to_torch(proved())
    wanted = module(words)
    torch.nn.init.zeros_(module.W1)
    assert symta.certify(proved().automaton, weights=module).verdict == "refuted"
    module.load_state_dict(torch.load(path, weights_only=True))
    assert torch.equal(module(words), wanted)
    assert torch.equal(load_module(path)(words), wanted)
    assert (wanted[:, 0] > 0.5).tolist() == [False, True, True]
    module.register_forward_hook(lambda *call: 1 - call[2])
    with pytest.raises(InputError, match="hook"):
        symta.adopt(module, proved().automaton)


def test_an_uncovered_type_is_refused_with_the_command(tmp_path):
    with pytest.raises(InputError, match=r"symta certify .* --dtype float16"):
        export_network(proved(), tmp_path / "n.npz", "float16")
    with pytest.raises(InputError, match="--dtype float32"):
        export_network(proved(dtype="real"), tmp_path / "n.onnx")
    assert not [*tmp_path.iterdir()]
    assert export_network(proved(dtype="real"), tmp_path / "n.npz").dtype == "real"
    assert to_torch(proved(), torch.float64).W1.dtype == torch.float64


def test_only_a_proved_certificate_that_checks_is_exported(tmp_path):
    weakened = replace(proved().problem, network=proved().network.mapped(lambda a: a / 2))
    target, path = tmp_path / "n.npz", tmp_path / "certificate.json"
    earlier = symta.export_network(proved(), target).path.read_bytes()
    for certificate, status in (
        (replace(proved(), problem=weakened), 1),
        (proved(gain=0.5), 1),
        (replace(proved(), verdict="undecided", proofs=()), 3),
    ):
        with pytest.raises(NotProved):
            to_torch(certificate)
        symta.write_certificate(certificate, path)
        assert command(path, "-o", target).exit_code == status
    assert command(path, "-o", tmp_path / "n.h5").exit_code == 2
    assert target.read_bytes() == earlier


def test_float64_weights_are_not_rounded_in_an_npz(tmp_path):
    network = proved().network.mapped(lambda a: a * np.sqrt(3))
    written = export_network(symta.certify(proved().automaton, weights=network), tmp_path / "n.npz")
    assert np.abs(np.load(written.path)["W1"]).max() == proved().max_weight * np.sqrt(3)
    assert "stored in float64" in written.notes[0]


def wide(rank):
    rules = {("a",): "p", ("b",): "q"} | {(f"g{k}", "p"): f"r{k}" for k in range(4)}
    rules |= {("f", *["p"] * k, *["q"] * (rank - k)): "pq"[k % 2] for k in range(rank)}
    return symta.from_table(rules, accepting=["p"])


def test_rank_11_stays_sparse(tmp_path):
    automaton = wide(11)
    certificate, leaves = symta.certify(automaton, gain=12), ["a"] * 3 + ["b"] * 7
    trees = [("f", *leaves, "b"), ("f", "a", *leaves), ("f", ("f", "a", *leaves), *leaves), "a"]
    with pytest.raises(LimitError, match=r"would hold [\d,]{13,} numbers"):
        export_network(certificate, tmp_path / "n.npz")
    paths = [export_network(certificate, tmp_path / name).path for name in ("n.pt", "n.onnx")]
    outputs = session(paths[1]).run(["outputs"], onnx_feed(certificate, trees))[0]
    for found in outputs, load_module(paths[0])(trees):
        assert (found[:, 0] > 0.5).tolist() == [False, True, True, True]
    for path in paths:
        assert path.stat().st_size < 100_000
        assert symta.certify(automaton, weights=path).verdict == "proved"


def test_a_dense_formula_outside_the_scheme_is_pointed_out(tmp_path):
    certificate = symta.certify(wide(5), gain=12)
    assert "only the sparse formula" in export_network(certificate, tmp_path / "n.npz").notes[0]
    assert not to_torch(certificate).dense


def test_edited_onnx_weights_are_judged_and_an_edited_graph_is_refused(tmp_path):
    path, automaton = export_network(proved(), tmp_path / "n.onnx").path, proved().automaton
    model = onnx.load(path)
    values = next(t for t in model.graph.initializer if t.name == "entry_values")
    values.raw_data = bytes(len(values.raw_data))
    onnx.save(model, path)
    assert symta.certify(automaton, weights=path).verdict == "refuted"
    next(node for node in model.graph.node if node.op_type == "Add").op_type = "Sub"
    onnx.save(model, path)
    with pytest.raises(InputError, match="graph that was changed"):
        symta.adopt(path, automaton)


@pytest.mark.parametrize(("kind", "extra"), [("pt", "torch"), ("onnx", "onnx")])
def test_a_missing_extra_is_named(kind, extra, tmp_path):
    symta.write_certificate(proved(), tmp_path / "c.json")
    script = f"import sys; sys.modules[{extra!r}] = None; from symta.cli import main; main()"
    words = [sys.executable, "-c", script, "export", "c.json", "-o", f"n.{kind}"]
    result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2
    assert f'the "{extra}" extra' in result.stderr
