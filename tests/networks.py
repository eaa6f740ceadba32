"""Seeded random specs, as dicts, over every activation, loss and optimizer."""

from random import Random

BENDS = ["relu", "relu", "leaky_relu", "sigmoid", "tanh", "softplus", "none"]
HEADS = [
    ("none", "half_squared"),
    ("relu", "half_squared"),
    ("sigmoid", "half_squared"),
    ("tanh", "squared"),
    ("softplus", "mse"),
    ("softmax", "mse"),
    ("softmax", "cross_entropy"),
    ("sigmoid", "binary_cross_entropy"),
    ("sigmoid", "logistic"),
    ("none", "hinge"),
]


def transposed(matrix):
    return [list(row) for row in zip(*matrix, strict=True)]


def weights_of(spec, layer):
    """As neurons × inputs, whatever the layout."""
    return transposed(layer["W"]) if spec.get("layout") == "xW" else layer["W"]


def samples_of(spec):
    if "inputs" in spec:
        return spec["inputs"], spec["targets"]
    return [spec["input"]], [spec["target"]]


def random_spec(seed):
    draw = Random(seed)

    def numbers(count, largest=15):
        return [draw.choice([-1, 1]) * draw.randint(1, largest) / 10 for _ in range(count)]

    head, loss = draw.choice(HEADS)
    is_choice = head == "softmax" or loss == "hinge"
    widths = [draw.randint(2, 3) for _ in range(draw.randint(1, 3))]
    widths.append(draw.randint(2, 3) if is_choice else draw.randint(1, 2))
    bends = [*(draw.choice(BENDS) for _ in widths[2:]), head]
    layout = draw.choice(["Wx", "Wx", "xW"])
    layers = []
    for before, size, bend in zip(widths, widths[1:], bends, strict=False):
        W = [numbers(before) for _ in range(size)]
        layers.append({"W": transposed(W) if layout == "xW" else W, "activation": bend})
        if draw.random() < 0.9:
            layers[-1]["b"] = numbers(size, 9)
        if bend == "leaky_relu":
            layers[-1]["slope"] = draw.choice([0.01, 0.1])

    def target():
        if is_choice:
            true = draw.randrange(widths[-1])
            return [int(place == true) for place in range(widths[-1])]
        if loss in ("logistic", "binary_cross_entropy"):
            return [draw.choice([-1 if loss == "logistic" else 0, 1]) for _ in range(widths[-1])]
        return numbers(widths[-1], 20)

    spec = {"layers": layers, "loss": loss, "layout": layout}
    if (count := draw.choice([0, 0, 0, 2, 3])) == 0:
        spec |= {"input": numbers(widths[0], 20), "target": target()}
    else:
        spec["inputs"] = [numbers(widths[0], 20) for _ in range(count)]
        spec["targets"] = [target() for _ in range(count)]
        spec["reduction"] = draw.choice(["sum", "mean"])
    spec["learning_rate"] = draw.choice([0.05, 0.1, 0.2, 0.5])
    spec["optimizer"] = draw.choice(["sgd", "sgd", "sgd", "momentum", "adam"])
    for penalty in ("l1", "l2"):
        if draw.random() < 0.1:
            spec[penalty] = 0.1
    return spec
