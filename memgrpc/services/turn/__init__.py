"""An agent's turn: what is new in it, and what the next prompt should hold."""
