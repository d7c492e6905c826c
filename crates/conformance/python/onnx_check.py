"""Checks each case on standard input against the ONNX specification, and runs it in onnxruntime."""

import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime

TOLERANCE = 1e-5

# Trees are summed in another order, so classes that tie but for rounding may go either way.
TIE = 1e-12


def check(case: dict[str, Any]) -> tuple[float, int]:
    """Return the largest gap from our outputs, which a wrong label makes infinite, and the other labels at ties."""
    model = bytes(case["onnx"])
    onnx.checker.check_model(onnx.load_from_string(model), full_check=True)
    session = onnxruntime.InferenceSession(model)
    inputs = session.get_inputs()
    if inputs[0].type == "tensor(float)":
        feed = {"input": np.array(case["columns"], dtype=np.float64).T.astype(np.float32)}
    else:
        kinds = {"tensor(double)": np.float64, "tensor(string)": object}
        columns = zip(inputs, case["columns"], strict=True)
        feed = {own.name: np.array(column, dtype=kinds[own.type]) for own, column in columns}

    *labels, outputs = session.run(None, feed)
    expected = np.reshape(case["outputs"], outputs.shape)
    others = [expected[row].max() - expected[row, found[row]] for found in labels for row in differing(found, case)]
    if max(others, default=0) > TIE:
        return np.inf, 0
    return float(np.abs(outputs - expected).max()), len(others)


def differing(labels: Any, case: dict[str, Any]) -> Any:
    """List the rows whose label is not ours."""
    return np.flatnonzero(labels != np.array(case["predictions"]))


def main() -> None:
    """Print each failure, and a summary."""
    gaps, n_ties, n_rows, n_failed = [], 0, 0, 0
    for case in map(json.loads, sys.stdin):
        gap, ties = check(case)
        if not gap <= TOLERANCE:
            print(f"{case['name']}: the outputs differ by {gap}")
            n_failed += 1
        gaps.append(gap)
        n_ties, n_rows = n_ties + ties, n_rows + len(case["predictions"])
    print(f"onnxruntime {onnxruntime.__version__}: {len(gaps)} models, {n_rows} rows, largest gap {max(gaps):.1e}")
    print(f"{n_ties} rows have another label at a tie")
    sys.exit(n_failed > 0)


if __name__ == "__main__":
    main()
