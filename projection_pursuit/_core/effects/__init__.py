"""Random effects of pooled levels and of time, which the terms see as offsets."""
