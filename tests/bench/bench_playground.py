"""How long a key waits while the playground trains: from the key to its answer on a terminal."""

import fcntl
import os
import pty
import random
import select
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from harness import NNWALK, Row

PRESSES = 60
# Near the most that the playground accepts.
LARGE = """
data: {set: spiral, size: 1000}
layers: [{neurons: 32, activation: tanh}, {neurons: 32, activation: tanh},
         {neurons: 32, activation: tanh}, {neurons: 2, activation: softmax}]
reduction: mean
learning_rate: 0.1
"""


def read_for(terminal, seconds, wanted=None):
    seen, end = b"", time.perf_counter() + seconds
    while (left := end - time.perf_counter()) > 0:
        if select.select([terminal], [], [], left)[0]:
            seen += os.read(terminal, 1 << 16)
            if wanted and wanted.encode() in seen:
                return
    if wanted:
        raise RuntimeError(f"{wanted!r} never came up")


def waits(spec, neurons, columns, lines):
    """↓ selects the next neuron, which changes every view."""
    terminal, other_end = pty.openpty()
    fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    settings = {"TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(lines)}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    app = subprocess.Popen([NNWALK, "play", spec], env=os.environ | settings, **streams)
    try:
        read_for(terminal, 30, "Graph")
        os.write(terminal, b"t")
        read_for(terminal, 2)
        for press in range(PRESSES):
            read_for(terminal, random.uniform(0.05, 0.15))
            start = time.perf_counter()
            os.write(terminal, b"\x1b[B")
            read_for(terminal, 10, f"Inside neuron {press % neurons + 1} of")
            yield time.perf_counter() - start
        read_for(terminal, 10, "▶ training")
    finally:
        app.kill()
        app.wait()
        os.close(terminal)
        os.close(other_end)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.yaml")
        large.write_text(LARGE)
        for name, spec, neurons, size in (
            ("circle", "circle", 8, (80, 24)),
            ("circle", "circle", 8, (140, 45)),
            ("vanishing-sigmoid", "vanishing-sigmoid", 6, (140, 45)),
            ("2-32-32-32-2 on 1,000 samples", str(large), 32, (140, 45)),
        ):
            seconds = list(waits(spec, neurons, *size))
            work = f"`play`, a key while {name} trains at {size[0]}×{size[1]}"
            yield Row(f"{work}: median", statistics.median(seconds))
            yield Row(f"{work}: worst of {PRESSES}", max(seconds))
