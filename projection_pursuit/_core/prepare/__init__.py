"""From a source of rows to the table, its level scores and its growing samples."""
