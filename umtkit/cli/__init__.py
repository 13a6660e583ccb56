"""The `umt` command, whose modules each parse their options and call the library."""
