"""A fitted estimator to and from JSON. doc/json_format.rst specifies the format."""
