"""A worker's side of a contest, by the same method as `src/trial.rs`."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BATCH_SECONDS = 0.5
ONE_ROW_SECONDS = 0.1
MIN_RUNS = 3
ENOUGH_SECONDS = 3.0
MAX_LEVELS = 64

Labels = NDArray[np.int64]


@dataclass(frozen=True)
class Event:
    """What is timed, and how. `src/contest.rs` lists the families and variants."""

    folder: Path
    family: str
    variant: str
    n_columns: int
    threads: int

    @property
    def task(self) -> str:
        """The end of the name of a model's class."""
        return "Regressor" if self.variant == "regression" else "Classifier"

    @property
    def n_neighbors(self) -> int:
        """How many neighbours vote."""
        return {"k1": 1, "k100": 100}.get(self.variant, 5)

    def fit_arguments(self, n_rows: int) -> dict[str, Any]:
        """Give the weights, if there are any."""
        return {"sample_weight": 1 + np.arange(n_rows) % 7 / 4} if self.variant == "weights" else {}

    def door(self, train: Any) -> Callable[[Any], Any]:
        """Return what turns rows into the form that the variant calls with."""
        if self.variant not in ("table", "categories"):
            doors: dict[str, Callable[[Any], Any]]
            doors = {"f64": lambda x: x.astype(np.float64), "column-major": np.asfortranarray}
            return doors.get(self.variant, lambda x: x)
        import pandas as pd

        levels = [np.unique(column) for column in train.T] if self.variant == "categories" else []
        # Only boosting takes categories in any peer. The others read the codes as numbers.
        kinds = {at: pd.CategoricalDtype(own.astype(int)) for at, own in enumerate(levels) if len(own) <= MAX_LEVELS}
        if self.family != "boosting":
            kinds = {}
        return lambda x: pd.DataFrame(x.astype(np.float64)).astype(dict.fromkeys(kinds, int)).astype(kinds)


@dataclass(frozen=True)
class Entrant:
    """One library's way to fit, predict and save. `convert` is not timed."""

    fit: Callable[[Any, Labels], Any]
    predict: Callable[[Any, Any], Any]
    saved_size: Callable[[Any], int | None]
    convert: Callable[[Any], Any] = lambda x: x
    is_scaler: bool = False
    probabilities: Callable[[Any, Any], Any] | None = None


def read_part(event: Event, name: str) -> tuple[Any, Any]:
    """Read the features and targets of `train` or `test`."""
    folder, n_columns = event.folder, event.n_columns
    x = np.fromfile(folder / f"{name}.x", dtype="<f4")
    y: Any = np.fromfile(folder / f"{name}.y", dtype="<u4")
    y = y.view("<f4").astype(np.float64) if event.task == "Regressor" else y.astype(np.int64)
    if not (folder / f"{name}.starts").exists():
        return x.reshape(-1, n_columns), y
    from scipy.sparse import csr_matrix

    columns, starts = (np.fromfile(folder / f"{name}.{kind}", dtype="<i4") for kind in ("columns", "starts"))
    return csr_matrix((x.astype(np.float64), columns, starts), shape=(len(y), n_columns)), y


def run(entrant: Entrant, event: Event) -> None:
    """Measure one entrant, and print the result."""
    (x_train, y_train), (x_test, y_test) = read_part(event, "train"), read_part(event, "test")
    door = event.door(x_train)
    train, test = entrant.convert(door(x_train)), entrant.convert(door(x_train if entrant.is_scaler else x_test))
    rows = [entrant.convert(door(x_test[row : row + 1])) for row in range(min(len(y_test), 200))]
    size = int(event.variant.removeprefix("batches")) if event.variant.startswith("batches") else None
    batches = [test[first : first + size] for first in range(0, len(y_test), size)] if size else [test]

    resident = reset_peak_memory()
    model, first_fit = timed(lambda: entrant.fit(train, y_train))
    peak_bytes = None if resident is None else memory("VmHWM:") - resident
    predicted, first_predict = timed(lambda: [entrant.predict(model, batch) for batch in batches])
    print("in time", flush=True)
    fit = fastest(first_fit, lambda: entrant.fit(train, y_train))
    predict = fastest(first_predict, lambda: [entrant.predict(model, batch) for batch in batches])

    start, n_rows = time.perf_counter(), 0
    while time.perf_counter() - start < ONE_ROW_SECONDS:
        entrant.predict(model, rows[n_rows % len(rows)])
        n_rows += 1
    one_row = (time.perf_counter() - start) / n_rows

    measures = {
        "fit": fit,
        "predict": predict,
        "one_row": one_row,
        "peak_bytes": peak_bytes,
        "model_bytes": entrant.saved_size(model),
        "accuracy": None if entrant.is_scaler else accuracy(event, np.concatenate(predicted).ravel(), y_test),
    }
    if entrant.probabilities is not None:
        given = entrant.probabilities(model, test)[np.arange(len(y_test)), y_test].astype(np.float64)
        measures["log_loss"] = float(-np.log(np.maximum(given, np.finfo(np.float64).eps)).mean())
    print(json.dumps(measures))


def accuracy(event: Event, predicted: Any, truth: Any) -> float:
    """For a regression it is R²."""
    if event.task == "Regressor":
        return float(1 - np.mean((predicted - truth) ** 2) / np.var(truth))
    return float(np.mean(predicted.astype(np.int64) == truth))


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    """Run a job, and return its result and its seconds."""
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def fastest(first: float, job: Callable[[], Any]) -> float:
    """Repeat a job that has run once, and return its least time."""
    times = [first]
    total = first
    while total < ENOUGH_SECONDS and (len(times) < MIN_RUNS or total < BATCH_SECONDS):
        times.append(timed(job)[1])
        total += times[-1]
    return min(times)


def reset_peak_memory() -> int | None:
    """Start the peak again from the present use, and return that. Only Linux can."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return memory("VmRSS:")


def memory(field: str) -> int:
    """Read a line of the process's status, in bytes."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
