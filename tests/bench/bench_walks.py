"""The walkthroughs and the marker through the Python API, and ten times the usual size."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import NNWALK, Process, Row, fastest

import nnwalk

sys.path.insert(0, str(Path(__file__).parent.parent))
from networks import random_spec
from students import Student


def network(*widths):
    layers = [{"neurons": size, "activation": "tanh"} for size in widths[1:]]
    ends = {"input": [(i % 7 - 3) / 4 for i in range(widths[0])], "target": [0.5] * widths[-1]}
    return nnwalk.load({"layers": layers, **ends, "learning_rate": 0.01})


def marking_rows():
    salary = nnwalk.bundled("salary")
    keys = {
        "layers": [
            {"W": salary.parameters[f"W{n}"].astype(float).tolist(), "activation": "relu"}
            | {"b": salary.parameters[f"b{n}"].astype(float).ravel().tolist()}
            for n in (1, 2, 3)
        ],
        "input": [30, 10],
        "target": [50],
        "learning_rate": 1e-5,
        "loss": "half_squared",
        "layout": "Wx",
        "optimizer": "sgd",
    }
    sheets = {
        "salary, all right": (keys, None),
        "salary, a slip at z1": (keys, ("dropped_bias", "z1")),
        "a random smooth network, rounded": (random_spec(3), None),
    }
    for work, (spec, slip) in sheets.items():
        loaded, answers = nnwalk.load(spec), Student(spec, 4, slip=slip).answers()
        (seconds,) = fastest(partial(nnwalk.check, loaded, answers), repeats=50)
        yield Row(f"`nnwalk.check`: {work}", seconds)


def rows():
    salary = nnwalk.bundled("salary")
    yield Row('`nnwalk.bundled("salary")`', *fastest(lambda: nnwalk.bundled("salary"), repeats=50))
    for job in (nnwalk.forward, nnwalk.backward, nnwalk.step):
        values, page = fastest(
            lambda j=job: j(salary).values, lambda j=job: str(j(salary)), repeats=50
        )
        yield Row(f"`nnwalk.{job.__name__}`: salary, values", values)
        yield Row(f"`nnwalk.{job.__name__}`: salary, page", page)
    yield from marking_rows()
    with tempfile.TemporaryDirectory() as folder:
        for widths in ((50, 160, 10), (300, 320, 10)):
            spec = network(*widths)
            nnwalk.save(spec, Path(folder, "big.yaml"))
            for options in ([], ["--json"]):
                job = Process(NNWALK, "step", "big.yaml", *options, cwd=folder)
                command = " ".join(["step", *options])
                work = f"`nnwalk {command}`: {spec.parameter_count:,} typed parameters"
                yield Row(work, *fastest(job, repeats=3), megabytes=job.megabytes())
