"""`python -m nextwave` is the command line."""

from nextwave.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
