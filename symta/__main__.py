"""Run the command line, as `symta` or `python -m symta`."""

import sys

from symta.errors import crashed


def main() -> None:
    try:
        from symta import cli
    except Exception:  # Python would exit with 1, which means "refuted".
        sys.exit(crashed())
    cli.main()


if __name__ == "__main__":
    main()
