"""Reading and checking a whole config, from YAML or a mapping, with every learner's section."""
