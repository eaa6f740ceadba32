"""Checking every parameter, beside torch.autograd.gradcheck on the same network in float64."""

import tempfile
from functools import partial
from pathlib import Path

import torch
from bench_walks import network
from harness import NNWALK, Process, Row, fastest

import nnwalk


def torch_check(spec):
    def tensor(array):
        return torch.tensor(array.astype(float))

    x, y = tensor(spec.inputs), tensor(spec.targets)
    parameters = [tensor(array).requires_grad_() for array in spec.parameters.values()]

    def loss(*parameters):
        a = x
        for W, b in zip(parameters[::2], parameters[1::2], strict=True):
            a = torch.tanh(W @ a + b)
        return ((a - y) ** 2).sum() / 2

    return partial(torch.autograd.gradcheck, loss, parameters)


def rows():
    for widths in ((16, 32, 16, 2), (16, 48, 32, 4), (32, 64, 48, 10), (64, 128, 80, 10)):
        spec = network(*widths)
        ours = partial(nnwalk.gradcheck, spec)
        assert ours().ok
        (seconds,), (peer,) = fastest(ours), fastest(torch_check(spec), repeats=2)
        with tempfile.TemporaryDirectory() as folder:
            nnwalk.save(spec, Path(folder, "big.yaml"))
            memory = Process(NNWALK, "gradcheck", "big.yaml", cwd=folder).megabytes()
        work = f"`nnwalk.gradcheck`: {spec.parameter_count:,} parameters"
        yield Row(work, seconds, "`torch.autograd.gradcheck`", peer, memory)
