"""Compares each problem's results on standard input with those of the installed scikit-learn."""

import json
import sys
from typing import Any

import numpy as np
import sklearn
from sklearn import dummy, ensemble, impute, metrics, naive_bayes, neighbors, preprocessing, tree
from sklearn.feature_extraction import text

TOLERANCE = 1e-9

# Its boosting keeps gradients as float32.
BOOSTING_TOLERANCE = 1e-5


def models(case: dict[str, Any], y: Any) -> dict[str, Any]:
    """Fit each model with the settings that tamiz was given."""
    x, counts, queries, values, w = (case[name] for name in ("x", "counts", "queries", "values", "weights"))
    classifier, regressor, knn = tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, neighbors.KNeighborsClassifier
    weighted = {
        "tree": classifier(min_samples_leaf=8, max_depth=4),
        "entropy tree": classifier(min_samples_leaf=8, max_depth=4, criterion="entropy"),
        "best-first tree": classifier(min_samples_leaf=8, max_leaf_nodes=9),
        "pruned tree": classifier(min_samples_leaf=8, max_depth=5, ccp_alpha=0.01),
        "Gaussian NB": naive_bayes.GaussianNB(var_smoothing=0),
    }
    of_values = {
        "regression tree": regressor(min_samples_leaf=8, max_depth=5),
        "regression tree with least gain": regressor(min_samples_leaf=8, min_impurity_decrease=0.02),
    }
    nearest = {
        "KNN": knn(),
        "KNN by distance": knn(9, weights="distance"),
        "KNN Manhattan": knn(metric="manhattan"),
        "KNN Chebyshev": knn(metric="chebyshev"),
        "KNN Minkowski": knn(p=3),
        "KNN cosine": knn(metric="cosine"),
        "KNN Mahalanobis": knn(metric="mahalanobis", metric_params={"VI": np.linalg.inv(np.cov(x.T))}),
    }
    of_counts = {
        "multinomial NB": naive_bayes.MultinomialNB(alpha=0.5),
        "complement NB": naive_bayes.ComplementNB(),
        "Bernoulli NB": naive_bayes.BernoulliNB(binarize=2),
        "baseline": dummy.DummyClassifier(),
    }
    boosting = {"max_iter": 5, "max_leaf_nodes": 6, "l2_regularization": 1.0}
    boosted = ensemble.HistGradientBoostingClassifier(**boosting).fit(counts, y == 1, w)
    adaboost = ensemble.AdaBoostClassifier(n_estimators=20).fit(x, y, w)
    # It counts every whole number up to the largest as a level, and tamiz those that occur.
    codes = preprocessing.OrdinalEncoder().fit_transform(counts)
    return {
        **{name: model.fit(x, y, w).predict_proba(x) for name, model in weighted.items()},
        **{name: model.fit(x, values, w).predict(x) for name, model in of_values.items()},
        **{name: model.fit(x, y).predict_proba(queries) for name, model in nearest.items()},
        **{name: model.fit(counts, y, w).predict_proba(counts) for name, model in of_counts.items()},
        "KNN regressor": neighbors.KNeighborsRegressor().fit(x, values).predict(queries),
        "categorical NB": naive_bayes.CategoricalNB().fit(codes, y, w).predict_proba(codes),
        "boosting": boosted.predict_proba(counts),
        "boosting regressor": ensemble.HistGradientBoostingRegressor(**boosting).fit(counts, values).predict(counts),
        "AdaBoost": np.concatenate([adaboost.estimator_errors_, adaboost.estimator_weights_, adaboost.predict(x)]),
        "importances": classifier(min_samples_leaf=8, max_depth=2).fit(x, y, w).feature_importances_,
    }


def steps(case: dict[str, Any], texts: list[str]) -> dict[str, Any]:
    """Fit each step, and transform its own training rows."""
    with_gaps = {
        "standard scaler": preprocessing.StandardScaler(),
        "min-max scaler": preprocessing.MinMaxScaler(),
        "robust scaler": preprocessing.RobustScaler(),
        "mean imputer": impute.SimpleImputer(),
        "median imputer": impute.SimpleImputer(strategy="median"),
        "commonest imputer": impute.SimpleImputer(strategy="most_frequent"),
    }
    whole = {
        "L1 normaliser": preprocessing.Normalizer("l1"),
        "L2 normaliser": preprocessing.Normalizer(),
        "uniform bins": preprocessing.KBinsDiscretizer(7, encode="ordinal", strategy="uniform"),
        "quantile bins": preprocessing.KBinsDiscretizer(4, encode="ordinal", quantile_method="linear"),
    }
    return {
        **{name: step.fit_transform(case["gaps"]) for name, step in with_gaps.items()},
        **{name: step.fit_transform(case["x"]) for name, step in whole.items()},
        "word counts": text.CountVectorizer().fit_transform(texts).toarray(),
        "TF-IDF": text.TfidfVectorizer().fit_transform(texts).toarray(),
        "one-hot": preprocessing.OneHotEncoder().fit_transform([[own[:6]] for own in texts]).toarray(),
    }


def scores(case: dict[str, Any], y: Any) -> dict[str, Any]:
    """Score the given probabilities, and a column as a prediction of the values."""
    shares, weighted = case["shares"], {"sample_weight": case["weights"]}
    labels, numbers = (y, shares.argmax(axis=1)), (case["values"], case["x"][:, 2])
    ranked = (y, shares[:, 1]) if shares.shape[1] == 2 else (np.eye(shares.shape[1])[y], shares)
    roc = metrics.roc_curve(y == 1, shares[:, 1], drop_intermediate=False, **weighted)
    precision, recall, _ = metrics.precision_recall_curve(y == 1, shares[:, 1], **weighted)
    found = {
        "accuracy": metrics.accuracy_score(*labels, **weighted),
        "balanced accuracy": metrics.balanced_accuracy_score(*labels, **weighted),
        "Matthews correlation": metrics.matthews_corrcoef(*labels, **weighted),
        "kappa": metrics.cohen_kappa_score(*labels, **weighted),
        "confusion matrix": metrics.confusion_matrix(*labels, **weighted),
        "log loss": metrics.log_loss(y, shares, **weighted),
        "Brier score": metrics.brier_score_loss(y, shares, **weighted),
        "ROC AUC": metrics.roc_auc_score(*ranked, **weighted),
        "average precision": metrics.average_precision_score(*ranked, **weighted),
        "ROC curve": np.column_stack(roc[:2]),
        "precision-recall curve": np.column_stack([recall, precision])[::-1],
        "mean squared error": metrics.mean_squared_error(*numbers, **weighted),
        "mean absolute error": metrics.mean_absolute_error(*numbers, **weighted),
        "R²": metrics.r2_score(*numbers, **weighted),
    }
    for average in ("macro", "weighted", "micro", None):
        values = metrics.precision_recall_fscore_support(*labels, average=average, zero_division=0, **weighted)
        for name, value in zip(("precision", "recall", "F1"), values, strict=False):
            found |= {f"{average} {name}": value} if average else {f"{name} of class 1": value[1]}
    return found


def main() -> None:
    """Print each difference, and a line for each problem."""
    problems, n_different = [json.loads(line) for line in sys.stdin], 0
    for problem in problems:
        case = {name: np.array(values, dtype=np.float64) for name, values in problem["arrays"].items()}
        y = np.array(problem["y"])
        theirs = models(case, y) | steps(case, problem["texts"]) | scores(case, y)
        for name in theirs | problem["results"]:
            ours = np.array(problem["results"][name], dtype=np.float64)
            tolerance = BOOSTING_TOLERANCE if name.startswith("boosting") else TOLERANCE
            if not np.allclose(ours, np.ravel(theirs[name]), rtol=0, atol=tolerance, equal_nan=True):
                print(f"seed {problem['seed']}: {name} differs by {np.nanmax(np.abs(ours - np.ravel(theirs[name])))}")
                n_different += 1
        print(f"seed {problem['seed']}: compared {len(theirs)} results with scikit-learn {sklearn.__version__}")
    sys.exit(n_different > 0 or not problems)


if __name__ == "__main__":
    main()
