"""Students who work a ReLU network in plain NumPy, and so owe nothing to nnwalk's own steps."""

import numpy as np
import yaml

SLIPS = ("dropped_bias", "flipped_sign", "skipped_slope", "uphill")


def worked(spec_text, slip=None):
    """The whole walk of a half-squared spec, perhaps with one slip that is carried through."""
    spec = yaml.load(spec_text, yaml.CSafeLoader)
    W = [None, *(np.array(layer["W"], float) for layer in spec["layers"])]
    b = [None, *(np.array(layer["b"], float) for layer in spec["layers"])]
    depth, eta, sheet = len(W) - 1, float(spec["learning_rate"]), {}
    a, z = [np.array(spec["input"], float)], [None]
    for n in range(1, depth + 1):
        z.append(np.round(W[n] @ a[-1] + b[n] * (slip != "dropped_bias" or n > 1), 10))
        a.append(np.maximum(z[n], 0))
        sheet |= {f"z{n}": z[n], f"a{n}" if n < depth else "y_hat": a[n]}
    da = a[depth] - np.array(spec["target"], float)
    sheet["L"] = da @ da / 2
    da = -da if slip == "flipped_sign" else da
    for n in range(depth, 0, -1):
        dz = da if slip == "skipped_slope" else da * (z[n] > 0)
        da = W[n].T @ dz
        sheet |= {f"dz{n}": dz, f"dW{n}": np.outer(dz, a[n - 1]), f"db{n}": dz}
        sheet |= {f"da{n - 1}": da} if n > 1 else {}
    step = -eta if slip == "uphill" else eta
    for n in range(1, depth + 1):
        sheet[f"W{n}_new"] = W[n] - step * sheet[f"dW{n}"]
        sheet[f"b{n}_new"] = b[n] - step * sheet[f"db{n}"]
    return sheet


def sheet_for(spec_text, slip=None, places=6):
    def written(value):
        if isinstance(value, list):
            return f"[{', '.join(map(written, value))}]"
        return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").rstrip(".")

    answers = worked(spec_text, slip).items()
    return "".join(f"{name}: {written(value.tolist())}\n" for name, value in answers)
