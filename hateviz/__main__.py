"""`python -m hateviz` is the `hateviz` command."""

from hateviz.cli.main import main

main()
