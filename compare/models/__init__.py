"""Users' PyMC models: reading the regression out, its exact posterior, and the verdict on it."""
