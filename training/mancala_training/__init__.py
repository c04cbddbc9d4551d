"""Training from YAML configs. Importing this loads nothing heavy."""
