"""Arrays and files of weights are read exactly, or refused with the array's name."""

import io
import zipfile

import numpy as np
import pytest

import symta
from symta.encodings import threshold
from symta.encodings.threshold import ENCODINGS
from symta.errors import InputError, LimitError
from symta.interop import weight_files
from symta.interop.adopt import adopt
from symta.interop.packed import describe, pack
from symta.networks.dense import columns_of, to_arrays
from tests.random_automata import random_automaton, varied_automaton


def encoded(automaton, encoding="biasless"):
    return threshold.encoded(automaton, encoding, "logistic").network


def arrays_of(network):
    names = {"states": network.states, "outputs": network.outputs}
    names["symbols"] = list(columns_of(network.symbols))
    return to_arrays(network) | {axis: np.array(text, dtype=str) for axis, text in names.items()}


def shuffled(arrays, rng):
    """The same network with every axis in another order."""
    x, y, u = (rng.permutation(len(arrays[axis])) for axis in ("states", "outputs", "symbols"))
    result = {}
    for name, array in arrays.items():
        below = [x] * (array.ndim - 2)
        axes = {"states": [x], "outputs": [y], "symbols": [u], "V": [y, x]}.get(name) or {
            "W": [x, *below, u],
            "V": [y, *below, u],
            "U": [x, u],
            "X": [np.arange(len(array)), x, x],
            "b": [x],
            "c": [y],
        }[name[0]]
        result[name] = array[np.ix_(*axes)]
    return result


def assert_same(found, wanted):
    assert describe(found) == describe(wanted)
    for name, array in to_arrays(wanted).items():
        assert np.array_equal(to_arrays(found)[name], array), name


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(15))
def test_any_order_of_the_axes_gives_the_same_network(seed, encoding):
    automaton, rng = varied_automaton(seed, max_rank=3), np.random.default_rng(seed)
    clean = encoded(automaton, encoding)
    for network in clean, clean.mapped(lambda a: a + rng.normal(size=a.shape)):
        assert_same(adopt(shuffled(arrays_of(network), rng), automaton), network)
        assert_same(adopt(network, automaton), network)


@pytest.mark.parametrize("encoding", ["biasless", "first-order"])
def test_a_network_in_another_order_is_aligned(encoding):
    rules = {("a",): "p", ("g", "p"): "q", ("f", "p", "q"): "p", ("f", "q"): "q"}
    one = symta.from_table(rules, accepting=["q"], states=["p", "q"])
    other = symta.from_table(dict(reversed(rules.items())), accepting=["q"], states=["q", "p"])
    assert one.symbols != other.symbols
    assert_same(adopt(encoded(other, encoding), one), encoded(one, encoding))


@pytest.mark.parametrize("seed", range(15))
def test_the_sparse_form_comes_back(seed):
    automaton = varied_automaton(seed, max_rank=3)
    assert not any(w.default.any() for w in back(automaton, "biased").weights)
    network, found = encoded(automaton), back(automaton, "biasless")
    for symbol, rules in enumerate(automaton.rules):
        if 0 < len(rules) < len(network.states) ** rules.children.shape[1]:
            assert np.array_equal(found.weights[symbol].default, network.weights[symbol].default)
    assert np.array_equal(
        back(automaton, "first-order").pool_of, encoded(automaton, "first-order").pool_of
    )


def back(automaton, encoding):
    return adopt(arrays_of(encoded(automaton, encoding)), automaton)


def test_the_sink_and_the_start_leaf_may_have_any_name():
    automaton = random_automaton(1, words=True, density=0.5)
    network = encoded(automaton)
    arrays = arrays_of(network)
    arrays["states"] = [name.replace("sink", "dead") for name in network.states]
    arrays["symbols"] = [symbol.name if symbol.rank else "^" for symbol in network.symbols]
    assert "dead" in arrays["states"]
    assert_same(adopt(arrays, automaton), network)


def test_other_units_keep_their_order_and_need_no_names():
    automaton = symta.example("tomita3")
    arrays = arrays_of(encoded(automaton))
    del arrays["states"]
    network = adopt(arrays, automaton, activation="arctan")
    assert not set(network.states) & set(automaton.states)
    assert network.activation == "arctan"
    assert np.array_equal(to_arrays(network)["W1"], arrays["W1"])


@pytest.mark.parametrize("dtype", ["float16", "float32", ">f8", "int8", "uint64"])
def test_weights_widen_exactly(dtype, tmp_path):
    automaton = symta.example("tomita4")
    arrays = arrays_of(encoded(automaton))
    arrays["W1"] = np.random.default_rng(0).uniform(0, 99, arrays["W1"].shape).astype(dtype)
    arrays["W1"][..., [not symbol.rank for symbol in automaton.symbols]] = 0
    np.savez(tmp_path / "w.npz", **arrays | {"W1": np.asfortranarray(arrays["W1"])})
    assert to_arrays(adopt(tmp_path / "w.npz", automaton))["W1"].tolist() == arrays["W1"].tolist()


FAULTS = {
    "'W1' holds nan": lambda a: {"W1": a["W1"] * np.nan},
    "'b1' holds inf": lambda a: {"b1": a["b1"] + np.inf},
    "'c0' holds .* past the limit": lambda a: {"c0": a["c0"] + 2.0**41},
    "'c1' holds .* past the limit": lambda a: {"c1": np.array([2**53 + 1, 0])},
    "'V1' has shape": lambda a: {"V1": a["V1"][..., :2]},
    "'b0' has shape": lambda a: {"b0": a["b0"][None]},
    "'W0' holds complex": lambda a: {"W0": a["W0"] + 0j},
    "'W0' holds bool": lambda a: {"W0": a["W0"] > 0},
    "'W0' holds <U": lambda a: {"W0": a["W0"].astype(str)},
    "'V0' is missing": lambda a: {"V0": None},
    "'symbols' is missing": lambda a: {"symbols": None},
    "unknown array 'W2'": lambda a: {"W2": a["W1"]},
    "unknown array 'readout'": lambda a: {"readout": "argmax"},
    "'symbols' has '2', unknown .* lacks '1'": lambda a: {"symbols": ["<start>", "0", "2"]},
    "'symbols' lists '0' twice": lambda a: {"symbols": ["<start>", "0", "0"]},
    "'symbols' must hold text": lambda a: {"symbols": [0, 1, 2]},
    "'outputs' has 'yes'": lambda a: {"outputs": ["yes", "reject"]},
    "'activation' cannot be 'relu'": lambda a: {"activation": "relu"},
    "'activation' cannot be 'signed-tanh'": lambda a: {"activation": "signed-tanh"},
    "'states' is pickled": lambda a: {"states": a["states"].astype(object)},
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_name_the_file_and_the_array(message, tmp_path):
    automaton = symta.example("tomita4")
    arrays = arrays_of(encoded(automaton))
    arrays |= FAULTS[message](arrays)
    np.savez(tmp_path / "w.npz", **{name: a for name, a in arrays.items() if a is not None})
    with pytest.raises(InputError, match=rf"w\.npz: .*{message}"):
        adopt(tmp_path / "w.npz", automaton)


def test_a_keyword_cannot_contradict_the_file():
    automaton = symta.example("tomita4")
    with pytest.raises(InputError, match="says 'tanh', but 'arctan'"):
        adopt(
            arrays_of(encoded(automaton)) | {"activation": "tanh"}, automaton, activation="arctan"
        )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("entry_units", lambda a: a - 1),
        ("entry_units", lambda a: 0 * a),
        ("entry_rows", lambda a: a + 1),
        ("tuples", lambda a: 0 * a),
        ("tuples", lambda a: a + 0.0),
        ("entry_values", lambda a: a[1:]),
    ],
)
def test_sparse_indices_are_not_taken_on_trust(name, change):
    automaton = symta.example("tomita4")
    arrays = describe(encoded(automaton)) | pack(encoded(automaton))
    with pytest.raises(InputError, match=name):
        adopt(arrays | {name: change(arrays[name])}, automaton)


def test_a_damaged_file_is_refused_or_read_unchanged(tmp_path):
    automaton, path, rng = symta.example("tomita1"), tmp_path / "w.npz", np.random.default_rng(0)
    network = encoded(automaton)
    np.savez_compressed(path, **arrays_of(network))
    whole, refused = path.read_bytes(), 0
    for place in rng.integers(len(whole), size=100):
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        for data in flipped, whole[:place]:
            path.write_bytes(data)
            try:
                found = to_arrays(adopt(path, automaton))
            except InputError:
                refused += 1
            else:
                assert all(np.array_equal(found[k], a) for k, a in to_arrays(network).items())
    assert refused > 150


def test_sizes_are_refused_before_anything_is_unpacked(tmp_path, monkeypatch):
    automaton, path, header = symta.example("tomita1"), tmp_path / "w.npz", io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("W1.npy", header.getvalue())
    with pytest.raises(LimitError, match="'W1' brings the size to 1,000,000,000,000"):
        adopt(path, automaton)
    monkeypatch.setattr(weight_files, "MAX_WEIGHT_FILE_BYTES", 2**20)
    np.savez_compressed(path, W1=np.zeros(2**18))
    with pytest.raises(LimitError, match="'W1' unpacks past"):
        adopt(path, automaton)
