"""From a table as users hold it to the standardised columns that directions weigh."""
