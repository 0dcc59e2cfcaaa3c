"""Near copies: posts that say and show the same, but for what a raid varies to get past a filter."""
