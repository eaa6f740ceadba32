"""The problems themselves, a few related ones to a module."""
