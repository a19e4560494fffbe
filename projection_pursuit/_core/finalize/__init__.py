"""From the solver's states to the record that an estimator keeps."""
