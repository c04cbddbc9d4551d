"""What the learners that search share: the network, its loss, its optimiser and its average."""
