"""Where and why a model or a data set goes wrong. No database, no UI."""
