"""Times one Python peer: `worker.py FOLDER ENTRANT FAMILY VARIANT N_COLUMNS THREADS`.

Each peer imports its library itself, so that no other library's threads or patches are in its process.
"""

import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from doors import as_program, do_step, through_bytes
from trial import Entrant, Event, Labels, read_part, run

SETTINGS: dict[str, dict[str, Any]] = {
    "entropy": {"criterion": "entropy"},
    "out-of-bag": {"oob_score": True},
    "pruning": {"ccp_alpha": 1e-4},
    "k1": {"n_neighbors": 1},
    "k100": {"n_neighbors": 100},
    "cosine": {"metric": "cosine"},
    "minkowski": {"p": 3},
}


def estimator(event: Event, make: Callable[[], Any]) -> Entrant:
    """Wrap anything with scikit-learn's interface."""

    def fit(x: Any, y: Labels) -> Any:
        model = make().fit(x, y, **event.fit_arguments(len(y)))
        if event.variant == "importances":
            _ = model.feature_importances_
        return model

    with_log_loss = event.family == "boosting" and event.task == "Classifier"
    return Entrant(
        fit=fit,
        predict=lambda model, x: model.predict(x),
        saved_size=lambda model: len(pickle.dumps(model)),
        probabilities=(lambda model, x: model.predict_proba(x)) if with_log_loss else None,
    )


def like_scikit_learn(event: Event, ensemble: Any, neighbors: Any) -> dict[str, Callable[[], Any]]:
    """Make the forests and neighbours of scikit-learn, or of a library with the same classes."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    settings = {"n_jobs": event.threads, **SETTINGS.get(event.variant, {})}
    knn = getattr(neighbors, f"KNeighbors{event.task}")
    return {
        "forest": lambda: getattr(ensemble, f"RandomForest{event.task}")(random_state=0, **settings),
        "extra-trees": lambda: getattr(ensemble, f"ExtraTrees{event.task}")(random_state=0, **settings),
        "knn": lambda: (
            make_pipeline(StandardScaler(), knn(**settings)) if event.variant == "pipeline" else knn(**settings)
        ),
        "knn-manhattan": lambda: knn(metric="manhattan", **settings),
        "knn-chebyshev": lambda: knn(metric="chebyshev", **settings),
    }


def scikit_learn(event: Event) -> Entrant:
    """Use the defaults, which are the benchmark's settings."""
    from sklearn import ensemble, model_selection, naive_bayes, neighbors, preprocessing, tree

    scalers = {"standard-scaler": "StandardScaler", "min-max-scaler": "MinMaxScaler", "robust-scaler": "RobustScaler"}
    if event.family in scalers:
        return Entrant(
            fit=lambda x, _: getattr(preprocessing, scalers[event.family])().fit(x),
            predict=lambda scaler, x: scaler.transform(x),
            saved_size=lambda _: None,
            convert=lambda x: x.astype(np.float64),
            is_scaler=True,
        )
    if event.family == "knn-mahalanobis":

        def fit(x: Any, y: Labels) -> Any:
            metric = {"metric": "mahalanobis", "metric_params": {"VI": np.linalg.pinv(np.cov(x.T))}}
            return neighbors.KNeighborsClassifier(n_jobs=event.threads, **metric).fit(x, y)

        return Entrant(fit=fit, predict=lambda model, x: model.predict(x), saved_size=lambda _: None)

    def of_task(module: Any, name: str, **settings: Any) -> Callable[[], Any]:
        return lambda: getattr(module, name + event.task)(random_state=0, **settings, **SETTINGS.get(event.variant, {}))

    def search(model: Any, grid: dict[str, Any]) -> Callable[[], Any]:
        folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
        return lambda: model_selection.GridSearchCV(model, grid, cv=folds, n_jobs=event.threads)

    forest_grid = {"min_samples_leaf": [1, 5], "max_features": ["sqrt", "log2"]}
    makers: dict[str, Callable[[], Any]] = {
        **like_scikit_learn(event, ensemble, neighbors),
        "boosting": of_task(ensemble, "HistGradientBoosting", l2_regularization=1.0, early_stopping=False),
        "adaboost": of_task(ensemble, "AdaBoost", n_estimators=100),
        "bagging": of_task(ensemble, "Bagging", n_estimators=20, n_jobs=event.threads),
        "tree": of_task(tree, "DecisionTree"),
        "bayes": naive_bayes.GaussianNB,
        "bayes-text": naive_bayes.MultinomialNB,
        "forest-search": search(ensemble.RandomForestClassifier(random_state=0), forest_grid),
        "knn-search": search(neighbors.KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 9, 15]}),
    }
    return estimator(event, makers[event.family])


def onedal(event: Event) -> Entrant:
    """Keep its 256 bins. Its fastest single tree is a forest of one."""
    from sklearnex import ensemble, neighbors

    makers = like_scikit_learn(event, ensemble, neighbors)
    makers["tree"] = lambda: makers["forest"]().set_params(n_estimators=1, bootstrap=False, max_features=None)
    return estimator(event, makers[event.family])


def yggdrasil(event: Event) -> Entrant:
    """Lift its limits on depth and leaf size, and skip its out-of-bag scores."""
    import ydf

    ydf.verbose(0)
    one_tree = {"num_trees": 1, "bootstrap_training_dataset": False, "num_candidate_attributes": -1}
    settings = {"forest": {"num_trees": 100}, "tree": one_tree}[event.family]

    def fit(columns: dict[str, Any], y: Labels) -> Any:
        learner = ydf.RandomForestLearner(
            label="y",
            max_depth=-1,
            min_examples=1,
            compute_oob_performances=False,
            num_threads=event.threads,
            **settings,
        )
        model = learner.train({**columns, "y": y})
        return model, np.array(model.label_classes()).astype(np.int64)

    def predict(fitted: Any, columns: dict[str, Any]) -> Any:
        model, classes = fitted
        shares = model.predict(columns, num_threads=event.threads)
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
        cells = y[search(index, x).reshape(len(x), -1)] + n_classes * np.arange(len(x))[:, None]
        return np.bincount(cells.ravel(), minlength=n_classes * len(x)).reshape(len(x), -1).argmax(axis=1)

    return Entrant(fit=lambda x, y: (build(x), y, int(y.max()) + 1), predict=predict, saved_size=lambda _: None)


def faiss_flat(event: Event) -> Entrant:
    """Use its exact index."""
    import faiss

    def build(x: Any) -> Any:
        index = faiss.IndexFlatL2(x.shape[1])
        index.add(x)
        return index

    return voting(build, lambda index, x: index.search(x, event.n_neighbors)[1])


def scipy_tree(event: Event) -> Entrant:
    """Use the sliding-midpoint build, which is its fastest."""
    from scipy.spatial import KDTree

    return voting(
        lambda x: KDTree(x, balanced_tree=False),
        lambda tree, x: tree.query(x, event.n_neighbors, workers=event.threads)[1],
    )


def pykdtree(event: Event) -> Entrant:
    """Use its defaults. It takes at most 127 columns."""
    from pykdtree.kdtree import KDTree

    return voting(KDTree, lambda tree, x: tree.query(x, k=event.n_neighbors)[1])


def lightgbm(event: Event, *, quantised: bool = False) -> Callable[[], Any]:
    """Its other defaults are the benchmark's settings."""
    import lightgbm

    model = getattr(lightgbm, f"LGBM{event.task}")
    return lambda: model(reg_lambda=1.0, n_jobs=event.threads, use_quantized_grad=quantised, verbose=-1)


def xgboost(event: Event) -> Entrant:
    """Grow by leaves. It has no limit on rows in a leaf, only on their hessian."""
    import xgboost

    model = getattr(xgboost, f"XGB{event.task}")
    shape = {"grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255, "enable_categorical": True}
    return estimator(event, lambda: model(n_estimators=100, learning_rate=0.1, n_jobs=event.threads, **shape))


def catboost(event: Event) -> Entrant:
    """Use symmetric trees of 32 leaves."""
    import catboost

    settings = {"iterations": 100, "learning_rate": 0.1, "depth": 5, "verbose": False, "allow_writing_files": False}
    return estimator(event, lambda: getattr(catboost, f"CatBoost{event.task}")(thread_count=event.threads, **settings))


def onedal_converted(event: Event) -> Entrant:
    """Fit with LightGBM, and predict with oneDAL."""
    from daal4py.mb import convert_model

    make = lightgbm(event)
    return Entrant(
        fit=lambda x, y: convert_model(make().fit(x, y, **event.fit_arguments(len(y))).booster_),
        predict=lambda model, x: model.predict(x),
        saved_size=lambda _: None,
    )


def onnx_runtime(event: Event) -> NoReturn:
    """Convert the model of LightGBM or scikit-learn, and become the Rust program that times it with no interpreter."""
    import onnxmltools
    import onnxruntime
    import skl2onnx

    x, y = read_part(event, "train")
    if event.family == "boosting":
        cells = onnxmltools.convert.common.data_types.FloatTensorType([None, event.n_columns])
        model = onnxmltools.convert_lightgbm(lightgbm(event)().fit(x, y), initial_types=[("X", cells)], zipmap=False)
    else:
        model = skl2onnx.to_onnx(scikit_learn(event).fit(x, y), x[:1], options={"zipmap": False})
    # The converters leave the number of rows out of some outputs' shapes.
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    (event.folder / "model.onnx").write_bytes(model.SerializeToString())
    library = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.*"))
    program = os.environ["RUST_PEERS"]
    os.execve(program, [program, "--worker", *sys.argv[1:]], {**os.environ, "ORT_DYLIB_PATH": str(library)})


def reader(event: Event, library: str) -> Entrant:
    """Read the table with the defaults of pandas or Polars."""
    read = __import__(library).read_csv
    path = event.folder / "table.csv"
    return Entrant(fit=lambda *_: read(path), predict=lambda *_: None, saved_size=lambda _: None, is_scaler=True)


PEERS: dict[str, Callable[[Event], Entrant]] = {
    "scikit-learn": scikit_learn,
    "oneDAL": onedal,
    "YDF": yggdrasil,
    "LightGBM": lambda event: estimator(event, lightgbm(event)),
    "LightGBM-quantised": lambda event: estimator(event, lightgbm(event, quantised=True)),
    "XGBoost": xgboost,
    "CatBoost": catboost,
    "oneDAL-converted": onedal_converted,
    "onnxruntime": onnx_runtime,
    "faiss": faiss_flat,
    "SciPy": scipy_tree,
    "pykdtree": pykdtree,
    "pandas": lambda event: reader(event, "pandas"),
    "Polars": lambda event: reader(event, "polars"),
}

if __name__ == "__main__":
    folder, name, family, variant, n_columns, threads, *steps = sys.argv[1:]
    event = Event(Path(folder), family.removesuffix("-standardised"), variant, int(n_columns), int(threads))
    if steps:
        do_step(PEERS[name](event), event, steps[0])
    elif variant == "program":
        run(as_program(), event)
    else:
        run(through_bytes(PEERS[name](event)) if variant == "saved" else PEERS[name](event), event)
