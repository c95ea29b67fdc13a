"""`python -m elmwatch_cli` is the `elmwatch` command."""

from elmwatch_cli.main import main

if __name__ == "__main__":
    main()
