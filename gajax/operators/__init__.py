"""The steps of a generation. Each draws a small plan from a key, then applies it."""
