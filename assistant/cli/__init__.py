"""The `zapiski` command and its subcommands."""
