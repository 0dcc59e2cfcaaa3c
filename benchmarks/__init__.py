"""One script per published table. Run one as `python -m benchmarks.NAME`."""
