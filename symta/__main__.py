"""Run the command line as `python -m symta`."""

from symta.cli import main

if __name__ == "__main__":
    main()
