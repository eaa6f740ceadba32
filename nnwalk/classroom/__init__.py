"""Homework for a whole class: setting it, marking it, and the files that platforms take."""
