"""Run the command line, as `symta` or `python -m symta`."""

import gc
import sys

from symta.errors import crashed


def main() -> None:
    try:
        from symta import cli
    except Exception:  # Python would exit with 1, which means "refuted".
        sys.exit(crashed())
    try:
        cli.main()
    finally:
        gc.freeze()  # The process is ending, so a last search for cycles would be wasted.


if __name__ == "__main__":
    main()
