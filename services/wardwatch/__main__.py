"""`python -m wardwatch`."""

from wardwatch.cli.app import main

main()
