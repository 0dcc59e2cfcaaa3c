"""The charts and tables of error analysis, which pages, commands and the report share."""
