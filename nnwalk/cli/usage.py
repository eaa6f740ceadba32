"""Typer's complaint about a command line, with what to type instead."""

import re
from typing import Any


def _commands_with(option: str, root: Any) -> list[str]:
    commands = root.commands.items()
    return [name for name, each in commands if any(option in p.opts for p in each.params)]


def advised(complaint: str, name: str | None, root: Any) -> str:
    """`root` holds every command, and `name` is the one that was typed, if any was."""
    sentence = complaint if complaint.endswith((".", "?")) else f"{complaint}."
    kinds = getattr(root.commands.get(name), "commands", {})
    if re.match(r"Got unexpected extra argument.*\([-−\d.]", complaint):
        return f"{sentence} Type a list with commas and no spaces, as in 30,20."
    if complaint.startswith("No such command"):
        if kinds:
            return f"{sentence} After `{name}`, put one of: {', '.join(kinds)}."
        return f"{sentence} A whole command looks like `nnwalk forward salary`."
    option = re.match(r"No such option: (\S+)", complaint)
    if option and not kinds and (others := _commands_with(option[1], root)):
        where = "goes after a command" if name is None else f"is not an option of `{name}`"
        return f"{option[1]} {where}. These commands take it: {', '.join(others)}."
    return sentence
