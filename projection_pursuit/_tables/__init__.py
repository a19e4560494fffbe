"""From a table as users hold it to an array of numbers."""
