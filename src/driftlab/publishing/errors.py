"""Kept apart, so that the commands can catch it without importing Sphinx."""


class PublishingError(Exception):
    """A chapter failed, or its page could not be made."""
