"""`python -m stsfinegrain COMMAND`."""

from stsfinegrain.cli.main import main

if __name__ == "__main__":
    main()
