"""The detail: many small ridge terms, fitted by boosting."""
