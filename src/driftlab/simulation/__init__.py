"""Runs on real bit strings: one compiled loop, the threads that drive it, and its results."""
