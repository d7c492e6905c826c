"""Times one Python peer: `worker.py FOLDER ENTRANT FAMILY N_COLUMNS THREADS`.

Each peer imports its library itself, so that no other library's threads or patches are in its process.
"""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from trial import Entrant, Labels, run


def estimator(make: Callable[[], Any]) -> Entrant:
    """Wrap anything with scikit-learn's interface."""
    return Entrant(
        fit=lambda x, y: make().fit(x, y),
        predict=lambda model, x: model.predict(x),
        saved_size=lambda model: len(pickle.dumps(model)),
    )


def scikit_learn(family: str, threads: int) -> Entrant:
    """Use the defaults, which are the benchmark's settings."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    makers: dict[str, Callable[[], Any]] = {
        "forest": lambda: RandomForestClassifier(n_jobs=threads, random_state=0),
        "tree": lambda: DecisionTreeClassifier(random_state=0),
    }
    return estimator(makers[family])


def onedal(family: str, threads: int) -> Entrant:
    """Keep its 256 bins. Its fastest single tree is a forest of one."""
    from sklearnex.ensemble import RandomForestClassifier

    makers: dict[str, Callable[[], Any]] = {
        "forest": lambda: RandomForestClassifier(n_jobs=threads, random_state=0),
        "tree": lambda: RandomForestClassifier(1, bootstrap=False, max_features=None, n_jobs=threads, random_state=0),
    }
    return estimator(makers[family])


def yggdrasil(family: str, threads: int) -> Entrant:
    """Lift its limits on depth and leaf size, and skip its out-of-bag scores."""
    import ydf

    ydf.verbose(0)
    one_tree = {"num_trees": 1, "bootstrap_training_dataset": False, "num_candidate_attributes": -1}
    settings = {"forest": {"num_trees": 100}, "tree": one_tree}[family]

    def fit(columns: dict[str, Any], y: Labels) -> Any:
        learner = ydf.RandomForestLearner(
            label="y", max_depth=-1, min_examples=1, compute_oob_performances=False, num_threads=threads, **settings
        )
        model = learner.train({**columns, "y": y})
        return model, np.array(model.label_classes()).astype(np.int64)

    def predict(fitted: Any, columns: dict[str, Any]) -> Any:
        model, classes = fitted
        shares = model.predict(columns, num_threads=threads)
        return classes[(shares > 0.5).astype(np.int64) if shares.ndim == 1 else shares.argmax(axis=1)]

    return Entrant(
        fit=fit,
        predict=predict,
        saved_size=lambda fitted: len(fitted[0].serialize()),
        convert=lambda x: {f"x{at}": np.ascontiguousarray(column) for at, column in enumerate(x.T)},
    )


PEERS: dict[str, Callable[[str, int], Entrant]] = {
    "scikit-learn": scikit_learn,
    "oneDAL": onedal,
    "YDF": yggdrasil,
}

if __name__ == "__main__":
    folder, name, family, n_columns, threads = sys.argv[1:]
    run(PEERS[name](family, int(threads)), Path(folder), int(n_columns))
