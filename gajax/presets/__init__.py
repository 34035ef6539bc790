"""Ready-made GAs."""
