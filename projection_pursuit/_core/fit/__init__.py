"""The whole fit. Start at `driver`."""
