"""The log of tool calls, and what can be learnt from it."""
