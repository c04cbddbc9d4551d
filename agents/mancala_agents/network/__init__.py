"""The network in NumPy, and the files that hold one."""
