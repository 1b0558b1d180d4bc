"""Fitness functions on bit strings, one file per family."""
