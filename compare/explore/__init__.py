"""The live page, on a Bokeh server. Only its workers' processes import PyMC."""
