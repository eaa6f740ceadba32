"""Whole processes on hand-sized networks, beside the cost of our imports and beside PyTorch."""

import sys
import tempfile
from pathlib import Path

from harness import NNWALK, Process, Row, fastest

import nnwalk

EMPTY_APP = """
import numpy, typer, yaml
from rich.console import Console
from rich.table import Table

app = typer.Typer()

@app.command()
def main():
    table = Table("name", "value")
    table.add_row("L", "50")
    Console().print(table)

app()
"""
TORCH_SCRIPT = """
import torch
net = torch.nn.Sequential(*(m for i, o in ((2, 3), (3, 2), (2, 1))
                            for m in (torch.nn.Linear(i, o), torch.nn.ReLU())))
((net(torch.tensor([30.0, 10.0])) - 50) ** 2 / 2).backward()
print([p.grad for p in net.parameters()])
"""
COMMANDS = [
    "forward salary.yaml",
    "backward salary.yaml",
    "step mine.yaml",
    "step mazur --full",
    "gradcheck salary",
    "shapes 3-4-4-2",
    "practice 8 --show-solution",
    "check mine.yaml answers.yaml",
    "sheet salary",
    "specs",
    "schema spec",
    "--help",
]


def rows():
    with tempfile.TemporaryDirectory() as folder:
        nnwalk.save(nnwalk.bundled("salary"), Path(folder, "mine.yaml"))
        key = nnwalk.sheet(nnwalk.bundled("salary"), filled=True)
        Path(folder, "answers.yaml").write_text(key.replace("z1: [7, 4, -2]", "z1: [6, 5, -1]"))
        empty = Process(sys.executable, "-c", EMPTY_APP)
        for command in COMMANDS:
            ours = Process(NNWALK, *command.split(), cwd=folder)
            seconds, peer = fastest(ours, empty, repeats=15)
            yield Row(f"`nnwalk {command}`", seconds, "empty Typer app", peer, ours.megabytes())
        ours = Process(NNWALK, "backward", "salary.yaml", cwd=folder)
        seconds, peer = fastest(ours, Process(sys.executable, "-c", TORCH_SCRIPT))
        yield Row("`nnwalk backward salary.yaml`", seconds, "minimal PyTorch script", peer)
