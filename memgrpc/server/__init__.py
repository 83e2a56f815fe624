"""One request pipeline, and the front ends over it."""
