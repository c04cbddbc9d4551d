"""The keys of a config, its YAML file, and what it refers to."""
