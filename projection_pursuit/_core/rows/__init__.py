"""Training rows: their order, their blocks, and smaller stand-ins for them."""
