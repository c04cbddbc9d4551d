"""Training from YAML configs, and the `mancala` command. Importing this loads nothing heavy."""
