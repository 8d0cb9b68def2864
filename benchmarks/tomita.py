"""Train networks on the seven Tomita languages, and judge each on every word.

    python benchmarks/tomita.py [--seeds 3 4 5]

The first table trains second-order networks and torch.nn.RNN from random weights. The second
fine-tunes the networks that symta builds. docs/own-weights.md records the results.
"""

import argparse
from collections import Counter
from functools import partial

import numpy as np
import torch
from torch import nn

import symta

LANGUAGES = range(1, 8)
TRAIN_LENGTH, TEST_LENGTH, TEST_WORDS = 16, 32, 1000
BATCH, STEPS, RATE = 64, 600, 0.02
FINE_WORDS, FINE_STEPS, FINE_RATE = 256, 100, 0.01
VERDICTS = ("proved", "refuted", "undecided")


class Language:
    """Random words, with a label for each of their prefixes, the empty one first."""

    def __init__(self, number):
        self.automaton = automaton = symta.complete(symta.example(f"tomita{number}"))
        self.names = [symbol.name for symbol in automaton.symbols]
        self.letters = [k for k, symbol in enumerate(automaton.symbols) if symbol.rank]
        (self.leaf,) = (k for k, symbol in enumerate(automaton.symbols) if not symbol.rank)
        states = np.arange(len(automaton.states))
        self.start = automaton.rules[self.leaf].targets[0]
        self.moves = np.column_stack([automaton.step(k, states[:, None])[0] for k in self.letters])
        self.accepts = automaton.state_outputs == automaton.outputs.index("accept")
        self.dead = (self.moves == states[:, None]).all(axis=1) & ~self.accepts

    def sample(self, random, count, length):
        """A uniform word is soon beyond rescue, so most letters that doom it are flipped."""
        words, states = random.integers(2, size=(length, count)), [np.full(count, self.start)]
        for letters in words:
            letters ^= self.dead[self.moves[states[-1], letters]] & (random.random(count) < 0.85)
            states.append(self.moves[states[-1], letters])
        one_hot = nn.functional.one_hot(torch.tensor(words), 2).float()
        return one_hot, torch.tensor(self.accepts[np.array(states)])


class SecondOrder(nn.Module):
    """Eqs. 4-6 on words, with the reject unit as the mirror image of the accept unit."""

    def __init__(self, units):
        super().__init__()
        self.start = nn.Parameter(torch.randn(units + 1))
        self.weights = nn.Parameter(torch.randn(units, units + 1, 2))
        self.bias = nn.Parameter(torch.zeros(units + 1))

    def forward(self, words):
        z = [self.start.expand(words.shape[1], -1)]
        for letters in words:
            products = z[-1][:, :-1, None].sigmoid() * letters[:, None]
            z.append(products.flatten(1) @ self.weights.transpose(1, 2).flatten(0, 1) + self.bias)
        return torch.stack(z)[..., -1]

    def judged(self, language):
        """The arrays of an .npz file."""
        start, weights, bias = (p.detach().numpy() for p in (self.start, self.weights, self.bias))
        units, signs = len(weights), np.array([1, -1], dtype=np.float32)
        leaf, inner = np.zeros((units + 1, 3)), np.zeros((units + 1, units, 3))
        leaf[:, language.leaf], inner[..., language.letters] = start, weights.swapaxes(0, 1)
        return {
            "symbols": language.names,
            "states": [f"unit{k}" for k in range(units)],
            "outputs": ["accept", "reject"],
            "W0": leaf[:-1],
            "b0": np.zeros(units),
            "W1": inner[:-1],
            "b1": bias[:-1],
            "V0": np.multiply.outer(signs, leaf[-1]),
            "c0": np.zeros(2),
            "V1": np.multiply.outer(signs, inner[-1]),
            "c1": signs * bias[-1],
        }


class Elman(nn.Module):
    def __init__(self, units):
        super().__init__()
        self.rnn, self.head = nn.RNN(2, units), nn.Linear(units, 1)

    def forward(self, words):
        states = self.rnn(words)[0]
        return self.head(torch.cat([torch.zeros_like(states[:1]), states]))[..., 0]

    def judged(self, language):
        return self.rnn, self.head


def train(model, language, random):
    optimiser = torch.optim.Adam(model.parameters(), RATE)
    for _ in range(STEPS):
        words, labels = language.sample(random, BATCH, TRAIN_LENGTH)
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(words), labels.float()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()


def passes_test(model, language, random):
    words, labels = language.sample(random, TEST_WORDS, TEST_LENGTH)
    return bool(((model(words) > 0) == labels).all())


MODELS = {
    "second-order, 8 units": partial(SecondOrder, 8),
    "torch.nn.RNN, 8 units": partial(Elman, 8),
    "torch.nn.RNN, 16 units": partial(Elman, 16),
}


def outcome(certificate):
    if certificate.verdict == "refuted":
        word = certificate.counterexample_word
        return f"refuted by {len(word)} letters: {''.join(word)[:70]}"
    if certificate.verdict == "proved":
        return f"proved, weight radius {certificate.robustness.conditions.weight_radius:.2g}"
    return f"undecided: {certificate.origin.reason.rpartition('; ')[2]}"


def from_scratch(seeds):
    counts = Counter()
    for name, new_model in MODELS.items():
        for number in LANGUAGES:
            language = Language(number)
            for seed in seeds:
                torch.manual_seed(10 * seed + number)
                model, random = new_model(), np.random.default_rng([seed, number])
                train(model, language, random)
                perfect = passes_test(model, language, random)
                certificate = symta.certify(language.automaton, weights=model.judged(language))
                counts[name, perfect, certificate.verdict] += 1
                test = "passes its test" if perfect else "fails its test"
                print(f"{name}, Tomita {number}, seed {seed}: {test}; {outcome(certificate)}")
    print("\n| Network | Test set | Proved | Refuted | Undecided |\n|---|---|---|---|---|")
    for name in MODELS:
        for perfect, test in (True, "perfect"), (False, "has errors"):
            row = " | ".join(str(counts[name, perfect, verdict]) for verdict in VERDICTS)
            print(f"| {name} | {test} | {row} |")
    definite = sum(counts[name, True, verdict] for name in MODELS for verdict in VERDICTS[:2])
    total = definite + sum(counts[name, True, "undecided"] for name in MODELS)
    print(f"\nDefinite verdicts on networks with a perfect test: {definite} of {total}\n")


def fine_tuned(language, scaling):
    """The largest weight and the gradient's norm before training, and both verdicts after."""
    built = symta.certify(language.automaton, scaling=scaling)
    module, random = symta.to_torch(built), np.random.default_rng(0)
    one_hot, labels = language.sample(random, FINE_WORDS, TRAIN_LENGTH)
    letters = np.array(language.names)[language.letters][one_hot.argmax(2).T]
    lengths = random.integers(1, TRAIN_LENGTH + 1, size=FINE_WORDS)
    batch = module.prepare([word[:k] for word, k in zip(letters.tolist(), lengths, strict=True)])
    accepted = labels[lengths, np.arange(FINE_WORDS)]
    targets = torch.stack([accepted, ~accepted], dim=1).float()
    optimiser, norms = torch.optim.Adam(module.parameters(), FINE_RATE), []
    for _ in range(FINE_STEPS):
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(module.logits(batch), targets).backward()
        norms.append(float(module.W1.grad.norm()))
        optimiser.step()
    claims = ("all-units", "outputs")
    after = (symta.certify(language.automaton, weights=module, claim=claim) for claim in claims)
    return built.max_weight, norms[0], *(certificate.verdict for certificate in after)


def from_built():
    print("| Tomita | Largest weight | Gradient | Ratio | `all-units` after | `outputs` after |")
    print("|---|---|---|---|---|---|")
    for number in LANGUAGES:
        pair = [fine_tuned(Language(number), scaling) for scaling in ("exclusive", "tuned")]
        weights, norms, units, outputs = zip(*pair, strict=True)
        print(
            f"| {number} | {weights[0]:.2f}, {weights[1]:.2f} | {norms[0]:.2g}, {norms[1]:.2g} "
            f"| {norms[1] / norms[0]:.1f} | {', '.join(units)} | {', '.join(outputs)} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[3, 4, 5])
    seeds = parser.parse_args().seeds
    torch.set_num_threads(1)
    from_scratch(seeds)
    from_built()
