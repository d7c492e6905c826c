"""A peer called through a saved model, or as a program."""

import pickle
import subprocess
import sys
from typing import Any

import numpy as np
from trial import Entrant, Event


def through_bytes(entrant: Entrant) -> Entrant:
    """Save after each fit, and load before each prediction."""
    return Entrant(
        fit=lambda x, y: pickle.dumps(entrant.fit(x, y)),
        predict=lambda saved, x: entrant.predict(pickle.loads(saved), x),
        saved_size=len,
    )


def as_program() -> Entrant:
    """Start this worker again for each step."""

    def run(step: str) -> Any:
        return subprocess.run([sys.executable, *sys.argv, step], check=True, stdout=subprocess.PIPE).stdout

    return Entrant(
        fit=lambda *_: run("fit"),
        predict=lambda *_: np.array(run("predict").split(), dtype=np.int64),
        saved_size=lambda _: None,
    )


def do_step(entrant: Entrant, event: Event, step: str) -> None:
    """Fit on `train.csv` and save the model, or load it and print the labels of `test.csv`."""
    import polars

    table = polars.read_csv(event.folder / ("train.csv" if step == "fit" else "test.csv"))
    x, file, saved = table.drop("y").to_numpy(order="c"), event.folder / "model.pickle", through_bytes(entrant)
    if step == "fit":
        file.write_bytes(saved.fit(x, table["y"].to_numpy()))
    else:
        print("\n".join(map(str, saved.predict(file.read_bytes(), x).astype(np.int64).tolist())))
