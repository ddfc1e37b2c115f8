"""`python -m enumix` is the command `enumix`."""

from enumix.cli import program

if __name__ == "__main__":
    program()
