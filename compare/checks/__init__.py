"""Arrays in, findings out: no files, no plots and no PyMC."""
