"""The kinds of encoded column. An instance holds all the columns of its kind."""
