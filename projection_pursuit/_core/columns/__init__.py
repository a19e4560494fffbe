"""From raw blocks to the encodings that a fit can choose from."""
