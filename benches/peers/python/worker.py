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

NEIGHBORS = 5


def estimator(make: Callable[[], Any], *, with_log_loss: bool = False) -> Entrant:
    """Wrap anything with scikit-learn's interface."""
    return Entrant(
        fit=lambda x, y: make().fit(x, y),
        predict=lambda model, x: model.predict(x),
        saved_size=lambda model: len(pickle.dumps(model)),
        probabilities=(lambda model, x: model.predict_proba(x)) if with_log_loss else None,
    )


def scikit_learn(family: str, threads: int) -> Entrant:
    """Use the defaults, which are the benchmark's settings."""
    from sklearn.ensemble import (
        AdaBoostClassifier,
        BaggingClassifier,
        HistGradientBoostingClassifier,
        RandomForestClassifier,
    )
    from sklearn.naive_bayes import GaussianNB, MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    scalers = {"standard-scaler": StandardScaler, "min-max-scaler": MinMaxScaler, "robust-scaler": RobustScaler}
    if family in scalers:
        return Entrant(
            fit=lambda x, _: scalers[family]().fit(x),
            predict=lambda scaler, x: scaler.transform(x),
            saved_size=lambda _: None,
            convert=lambda x: x.astype(np.float64),
            is_scaler=True,
        )
    if family == "knn-mahalanobis":

        def fit(x: Any, y: Labels) -> Any:
            inverse = {"VI": np.linalg.pinv(np.cov(x.T))}
            return KNeighborsClassifier(metric="mahalanobis", metric_params=inverse, n_jobs=threads).fit(x, y)

        return Entrant(fit=fit, predict=lambda model, x: model.predict(x), saved_size=lambda _: None)

    makers: dict[str, Callable[[], Any]] = {
        "knn": lambda: KNeighborsClassifier(n_jobs=threads),
        "knn-manhattan": lambda: KNeighborsClassifier(metric="manhattan", n_jobs=threads),
        "knn-chebyshev": lambda: KNeighborsClassifier(metric="chebyshev", n_jobs=threads),
        "boosting": lambda: HistGradientBoostingClassifier(l2_regularization=1.0, early_stopping=False, random_state=0),
        "adaboost": lambda: AdaBoostClassifier(n_estimators=100, random_state=0),
        "bagging": lambda: BaggingClassifier(n_estimators=20, n_jobs=threads, random_state=0),
        "bayes": GaussianNB,
        "bayes-text": MultinomialNB,
        "forest": lambda: RandomForestClassifier(n_jobs=threads, random_state=0),
        "tree": lambda: DecisionTreeClassifier(random_state=0),
    }
    return estimator(makers[family], with_log_loss=family == "boosting")


def onedal(family: str, threads: int) -> Entrant:
    """Keep its 256 bins. Its fastest single tree is a forest of one."""
    from sklearnex.ensemble import RandomForestClassifier
    from sklearnex.neighbors import KNeighborsClassifier

    makers: dict[str, Callable[[], Any]] = {
        "knn": lambda: KNeighborsClassifier(n_jobs=threads),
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


def voting(build: Callable[[Any], Any], search: Callable[[Any, Any], Any]) -> Entrant:
    """Make a classifier of a library that only finds the rows of the neighbours."""

    def predict(fitted: Any, x: Any) -> Any:
        index, y, n_classes = fitted
        cells = y[search(index, x)] + n_classes * np.arange(len(x))[:, None]
        return np.bincount(cells.ravel(), minlength=n_classes * len(x)).reshape(len(x), -1).argmax(axis=1)

    return Entrant(fit=lambda x, y: (build(x), y, int(y.max()) + 1), predict=predict, saved_size=lambda _: None)


def faiss_flat(_family: str, _threads: int) -> Entrant:
    """Use its exact index."""
    import faiss

    def build(x: Any) -> Any:
        index = faiss.IndexFlatL2(x.shape[1])
        index.add(x)
        return index

    return voting(build, lambda index, x: index.search(x, NEIGHBORS)[1])


def scipy_tree(_family: str, threads: int) -> Entrant:
    """Use the sliding-midpoint build, which is its fastest."""
    from scipy.spatial import KDTree

    return voting(
        lambda x: KDTree(x, balanced_tree=False), lambda tree, x: tree.query(x, NEIGHBORS, workers=threads)[1]
    )


def pykdtree(_family: str, _threads: int) -> Entrant:
    """Use its defaults. It takes at most 127 columns."""
    from pykdtree.kdtree import KDTree

    return voting(KDTree, lambda tree, x: tree.query(x, k=NEIGHBORS)[1])


def lightgbm(threads: int, *, quantised: bool = False) -> Callable[[], Any]:
    """Its other defaults are the benchmark's settings."""
    from lightgbm import LGBMClassifier

    return lambda: LGBMClassifier(reg_lambda=1.0, n_jobs=threads, use_quantized_grad=quantised, verbose=-1)


def xgboost(_family: str, threads: int) -> Entrant:
    """Grow by leaves. It has no limit on rows in a leaf, only on their hessian."""
    from xgboost import XGBClassifier

    shape = {"grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255}
    return estimator(
        lambda: XGBClassifier(n_estimators=100, learning_rate=0.1, n_jobs=threads, **shape), with_log_loss=True
    )


def catboost(_family: str, threads: int) -> Entrant:
    """Use symmetric trees of 32 leaves."""
    from catboost import CatBoostClassifier

    settings = {"iterations": 100, "learning_rate": 0.1, "depth": 5, "verbose": False, "allow_writing_files": False}
    return estimator(lambda: CatBoostClassifier(thread_count=threads, **settings), with_log_loss=True)


def onedal_converted(_family: str, threads: int) -> Entrant:
    """Fit with LightGBM, and predict with oneDAL."""
    from daal4py.mb import convert_model

    make = lightgbm(threads)
    return Entrant(
        fit=lambda x, y: convert_model(make().fit(x, y).booster_),
        predict=lambda model, x: model.predict(x),
        saved_size=lambda _: None,
    )


PEERS: dict[str, Callable[[str, int], Entrant]] = {
    "scikit-learn": scikit_learn,
    "oneDAL": onedal,
    "YDF": yggdrasil,
    "LightGBM": lambda _, threads: estimator(lightgbm(threads), with_log_loss=True),
    "LightGBM-quantised": lambda _, threads: estimator(lightgbm(threads, quantised=True), with_log_loss=True),
    "XGBoost": xgboost,
    "CatBoost": catboost,
    "oneDAL-converted": onedal_converted,
    "faiss": faiss_flat,
    "SciPy": scipy_tree,
    "pykdtree": pykdtree,
}

if __name__ == "__main__":
    folder, name, family, n_columns, threads = sys.argv[1:]
    run(PEERS[name](family.removesuffix("-standardised"), int(threads)), Path(folder), int(n_columns))
