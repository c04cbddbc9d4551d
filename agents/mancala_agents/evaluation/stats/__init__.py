"""The statistics of results: intervals, paired comparisons and ratings."""
