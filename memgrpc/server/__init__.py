"""The app, which builds everything; the one request pipeline; and the front ends over it."""
