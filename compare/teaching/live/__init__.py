"""The numbers behind the live page. Only the workers' own processes import PyMC."""
