"""Views to model inputs: a flow's own shape, and what its hosts have been doing lately."""
