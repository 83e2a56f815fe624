"""The Python clients.

Each operation is written once, as a generator that yields requests and is sent their replies.
`blocking` and `asynchronous` each turn those generators into methods, as `methods` explains.
"""
