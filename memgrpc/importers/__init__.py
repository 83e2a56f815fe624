"""Reads exports and other programs' files as records, and sends them through a client.

`sources.py` opens a path, `recognising.py` tells which format each file has, that format's module
in `formats/` reads it, and `sending.py` sends the records. The rest is what the formats share.
"""
