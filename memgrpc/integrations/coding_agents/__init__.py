"""Memory for Claude Code, Codex and Cursor, through the hooks that those programs run.

`hook` is the process that a program starts for each event, and it only passes the event on. In the
server, `events` reads and masks it, and `memory` stores it and answers. `programs` holds all that
differs between the programs.
"""
