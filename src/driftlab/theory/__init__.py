"""Closed forms and bounds, as plain functions, by topic."""
