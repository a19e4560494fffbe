"""A fitted estimator, or a pipeline with one, as an ONNX graph."""
