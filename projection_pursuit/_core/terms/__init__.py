"""The terms while they are being fitted: bases, parameters and priors."""
