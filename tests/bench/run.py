"""Run every benchmark, or those named: python tests/bench/run.py [startup train …]"""

import compileall
import sys
from importlib import import_module
from pathlib import Path

import nnwalk


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def main(wanted):
    # An install does this, but an editable one may be left to compile at every start.
    compileall.compile_dir(Path(nnwalk.__file__).parent, quiet=1)
    found = [
        path.stem[len("bench_") :] for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    ]
    for name in wanted or found:
        print(f"\n### {name}\n")
        print("| Work | nnwalk | Peak memory | Peer | Peer's time | Speed-up |")
        print("|---|---|---|---|---|---|")
        for row in import_module(f"bench_{name}").rows():
            memory = f"{row.megabytes:.0f} MB" if row.megabytes else ""
            peer = ["", "", ""]
            if row.peer:
                peer = [
                    row.peer,
                    duration(row.peer_seconds),
                    f"{row.peer_seconds / row.seconds:.2f}×",
                ]
            print(
                "|", " | ".join([row.work, duration(row.seconds), memory, *peer]), "|", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
