"""The agents, and the table of the specs that name them."""
