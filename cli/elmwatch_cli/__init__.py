"""The `elmwatch` command, one small module for each subcommand."""
