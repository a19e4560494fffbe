"""The steps of a supervised fit that join the encoding to the core."""
