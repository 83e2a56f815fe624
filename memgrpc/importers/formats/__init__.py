"""One module for each source. `recognising.FORMATS` lists them.

A module has `recognises`, which judges a file by its first objects, and `read`, which yields its
records. What a release has once imported must keep its ids, or it would be imported twice.
"""
