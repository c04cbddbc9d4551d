"""The keys that all learners share, and loading the files and code that they name."""
