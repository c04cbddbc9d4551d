"""The same as `mancala train`."""

import sys

from mancala_training.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
