"""Work that no request waits for, and work on a store's files.

The store says what is left to do, so all of it carries on after a crash.
"""
