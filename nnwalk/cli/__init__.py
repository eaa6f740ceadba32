"""Thin commands. At import they load nothing but Typer, so that help is quick."""
