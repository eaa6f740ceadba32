"""The list of problems. A new kind is one entry here, and the class that it names."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nnwalk.problems.problem import Problem


class Kind(NamedTuple):
    title: str
    level: str
    # module.Class under problems/kinds, imported only when the problem is asked for.
    home: str

    def build(self, seed: str | None) -> Problem:
        module, name = self.home.split(".")
        kind: type[Problem] = getattr(import_module(f"nnwalk.problems.kinds.{module}"), name)
        return kind(seed)


# A problem's number is its place here, so add new ones at the end.
KINDS = (
    Kind("Shapes", "easy", "counting.AllShapes"),
    Kind("A forward pass", "easy", "small_network.TwoInputs"),
    Kind("Collapsing two layers", "easy", "collapsing.Collapse"),
    Kind("Building a shape", "medium", "folding.Peak"),
    Kind("A classification head", "easy", "heads.Softmax"),
    Kind("Rule A", "easy", "rules.RuleA"),
    Kind("Rule B", "medium", "rules.RuleB"),
    Kind("A full backward pass", "hard", "small_network.AllGradients"),
    Kind("One update", "medium", "small_network.OneUpdate"),
    Kind("A gradient check", "medium", "nudging.Differences"),
    Kind("Fading blame", "easy", "fading.ThreeChains"),
    Kind("Dead neurons", "medium", "rules.DeadNeuron"),
    Kind("Wide or deep", "medium", "folding.WideOrDeep"),
    Kind("Diagnosing a run", "hard", "runs.ThreeFates"),
    Kind("Logistic regression", "medium", "heads.Logistic"),
    Kind("One shape and a count", "quick", "counting.OneShape"),
    Kind("One neuron", "quick", "neurons.OneNeuron"),
    Kind("A point on the hat", "quick", "neurons.Hat"),
    Kind("Folding a strip", "quick", "folding.Strip"),
    Kind("Who is asleep?", "quick", "neurons.WhoSleeps"),
    Kind("Blame at a softmax", "quick", "heads.SoftmaxBlame"),
    Kind("Blame through a ReLU", "quick", "rules.Switches"),
    Kind("Blame to the layer below", "quick", "rules.LayerBelow"),
    Kind("A guess that is too high", "quick", "rules.TooHigh"),
    Kind("One weight's update", "quick", "neurons.OneWeight"),
    Kind("Reading a gradient check", "quick", "nudging.Verdict"),
    Kind("A sigmoid chain", "quick", "fading.OneChain"),
)
