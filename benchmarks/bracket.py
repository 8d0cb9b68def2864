"""The gap between the proved gain and a refuted one, and the time that `--bracket` takes.

    python benchmarks/bracket.py [--encoding E] [--scaling S] [FILE ...]

The default files are those of ../shared/corpus/timbuk/expected.csv. A time is that of the whole
command: start-up, determinisation, both searches, the checker and the report's LaTeX.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "timbuk"


def corpus_files():
    if not CORPUS.is_dir():
        sys.exit("skipped: the corpus is not in ../shared; name some automata instead")
    with (CORPUS / "expected.csv").open(newline="") as table:
        return [CORPUS / row["file"] for row in csv.DictReader(table)]


def bracketed(file, encoding, scaling):
    """The fields of `certify --json`, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "symta", "certify", file, "-o", folder, "--bracket"]
        command += ["--encoding", encoding, "--scaling", scaling, "--no-pdf", "--json"]
        start = time.perf_counter()
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(f"{file} exited with status {result.returncode}:\n{result.stderr}")
    return json.loads(result.stdout), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--encoding", default="biasless")
    parser.add_argument("--scaling", default="tight")
    given, artmc, slowest = parser.parse_args(), [], 0.0
    print("| File | Proved | eps | Refuted | Gap | Nodes | Seconds |\n" + "|---" * 7 + "|")
    for file in given.files or corpus_files():
        fields, seconds = bracketed(file, given.encoding, given.scaling)
        slowest, cells = max(slowest, seconds), "none found | |"
        if fields["breaks_at"]:
            gap = 1 - fields["breaks_at"] / fields["gain"]
            cells = f"{fields['breaks_at']:.4f} | {gap:.2%} | {len(fields['counterexample'])}"
        else:
            gap = 1.0
        artmc += [gap] * (file.parent.name == "artmc")
        proved = f"{fields['gain']:.4f} | {fields['eps']:.3f}"
        print(f"| {file.name} | {proved} | {cells} | {seconds:.1f} |", flush=True)
    print(f"\nSlowest: {slowest:.1f} s (target: 30 s)")
    if artmc:
        print(f"Median gap on ARTMC: {statistics.median(artmc):.2%} (target: 5%, aim: 1%)")


if __name__ == "__main__":
    main()
