"""The SQL for the audit sample, and for the labels and scores that a verdict reads."""
