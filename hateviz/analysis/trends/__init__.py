"""How a data set changes by day, week or month, and which changes are larger than chance."""
