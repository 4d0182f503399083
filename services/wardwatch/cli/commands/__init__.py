"""One module per group of commands, each with a Typer `app`.

All of them load on every start, so they import anything heavy inside the command that needs it.
"""
