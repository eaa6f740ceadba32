"""Random typed equations against autograd, in every kind of number."""

import numpy as np
import pytest
from oracles import RULES, descended
from typed_networks import CALLS, random_network

import nnwalk
from nnwalk.compute.numbers.intervals import intervals_of
from nnwalk.compute.numbers.primitives import as_floats
from nnwalk.compute.ops.functions import log
from nnwalk.compute.walk import run, starting_values, steps_for, work_through
from nnwalk.spec.write import spec_text

pytestmark = pytest.mark.filterwarnings("ignore:Output seems independent of input")
CASES = [(seed, name) for name in CALLS for seed in range(2)]
CASES += [(seed, None) for seed in range(60)]


def assert_close(found, expected, name):
    assert np.shape(found) == np.shape(expected), name
    np.testing.assert_allclose(np.array(found, float), expected, 1e-7, 1e-8, err_msg=name)


@pytest.mark.parametrize(("seed", "function"), CASES)
def test_every_value_and_gradient_agrees_with_autograd(seed, function):
    net = random_network(seed, function)
    gradients = {f"d{name}": g for name, g in net.gradients().items() if name not in net.targets}
    expected = {name: x for name, x in net.worked().items() if name not in net.parameters}
    spec = nnwalk.load(net.spec)
    for own, gates in ((spec, False), (spec.in_floats(), False), (spec, True)):
        values = nnwalk.backward(own, gates=gates).values
        for name, array in (expected | gradients).items():
            assert_close(values[name], array, name)


@pytest.mark.parametrize(("seed", "function"), CASES)
def test_every_route_gives_the_value_and_its_interval_holds_it(seed, function):
    done = work_through(nnwalk.load(random_network(seed, function).spec), "backward")
    with np.errstate(all="ignore"):
        for step in done.steps:
            truth = as_floats(done.values[step.name])
            for route in step.by_hand if np.isfinite(truth).all() else ():
                assert_close(route(done.values), truth, step.name)
                logs = (as_floats(part(done.values)) for part in route.parts() if part.op is log)
                if any((x < -6).any() for x in logs):
                    continue  # The range leaves out the logarithm of a rounded 0, on purpose.
                rounded = {name: intervals_of(done.values[name], 1000) for name in route.reads}
                ranges = route(rounded)
                for x, interval in zip(truth.flat, ranges.flat, strict=True):
                    slack = 1e-9 * (1 + abs(x))
                    assert interval.low - slack <= x <= interval.high + slack, (step.name, route)


@pytest.mark.parametrize(("seed", "function"), CASES)
def test_many_cases_at_once_are_each_worked_as_if_alone(seed, function):
    net = random_network(seed, function)
    spec = nnwalk.load(net.spec)
    start = starting_values(spec, pencil=False)
    steps = steps_for(spec, start)
    for name in list(net.parameters)[:3]:
        cases = [start[name] * scale for scale in (1, 1.03, 0.98)]
        together = run(steps, start | {name: np.array(cases)})
        for place, case in enumerate(cases):
            for key, alone in run(steps, start | {name: case}).items():
                found = together[key][place] if together[key].ndim > alone.ndim else together[key]
                assert_close(found, alone, key)


@pytest.mark.parametrize(("seed", "function"), CASES[::2])
def test_training_replays_the_same_updates(seed, function):
    net = random_network(seed, function)
    theta = descended(net.parameters, lambda now: net.gradients(**now), RULES["sgd"], 1e-4, 3)
    spec = net.spec | {"learning_rate": 1e-4}
    if not net.given:
        (trained,) = nnwalk.train(spec, steps=3).runs
        for name, array in theta.items():
            assert_close(trained["values"][f"{name}_new"], array, name)


@pytest.mark.parametrize("seed", range(30))
def test_an_update_and_the_saved_spec_after_it(seed, tmp_path):
    net = random_network(seed)
    gradients = net.gradients()
    moved = {name: theta - 0.01 * gradients[name] for name, theta in net.parameters.items()}
    result = nnwalk.step(net.spec)
    with np.errstate(all="ignore"):
        for name, array in net.worked(**moved).items():
            if name not in net.values:
                assert_close(result.values[f"{name}_new"], array, name)

    nnwalk.save(net.spec, tmp_path / "saved.yaml")
    assert nnwalk.step(tmp_path / "saved.yaml").values == result.values
    _comment, text = (tmp_path / "saved.yaml").read_text().split("\n", 1)
    assert spec_text(nnwalk.load(tmp_path / "saved.yaml")) == text
