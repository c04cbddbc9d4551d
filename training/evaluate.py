"""The same as `mancala evaluate`."""

import sys

from mancala_training.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
