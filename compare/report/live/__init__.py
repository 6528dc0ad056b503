"""The live page, on a Bokeh server. It draws what `compare.teaching.live` computes."""
