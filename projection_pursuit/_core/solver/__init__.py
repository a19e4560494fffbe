"""From terms of a given layout to those that minimise the penalised loss."""
