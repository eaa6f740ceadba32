"""Blocks → each output format. Nothing here knows of networks."""
