"""Charts, tables and screens for error analysis. The report and the commands use the same charts and tables."""
