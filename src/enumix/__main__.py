"""`python -m enumix` is the command `enumix`."""

from enumix.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
