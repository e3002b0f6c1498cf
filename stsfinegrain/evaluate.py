"""`python -m stsfinegrain.evaluate`, the same as `stsfinegrain evaluate`."""

from stsfinegrain.cli.evaluate import command
from stsfinegrain.cli.main import main

if __name__ == "__main__":
    main(command=command)
