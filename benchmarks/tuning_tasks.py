"""Eight scikit-learn tuning tasks with mixed and conditional spaces, at a few milliseconds a trial.

    task = TASKS["svr-diabetes"]
    metaopt.minimize(task.loss, task.space, max_evals=100)
    optuna.create_study().optimize(task.objective, n_trials=100)

The data sets ship with scikit-learn. Each loss is deterministic, and measured on a fixed hold-out.
"""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sklearn
from sklearn import datasets, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from metaopt import Categorical, Float, Int

SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
}


@dataclass(frozen=True)
class Task:
    space: dict  # parents come before their children
    score: Callable[[dict], float]

    def loss(self, params):
        quick = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
        with quick, warnings.catch_warnings(action="ignore"):  # Many fits stop unconverged.
            return float(self.score(params))

    def objective(self, trial):
        """The loss in Optuna's define-by-run form, which tells a sampler nothing in advance."""
        params = {}
        for name, p in self.space.items():
            if not all(params.get(parent) in values for parent, values in (p.when or {}).items()):
                continue
            if isinstance(p, Categorical):
                params[name] = trial.suggest_categorical(name, p.choices)
            else:
                suggest = trial.suggest_int if isinstance(p, Int) else trial.suggest_float
                params[name] = suggest(name, p.low, p.high, step=p.step, log=p.log)
        return self.loss(params)


@functools.cache
def split(load, scaler, train_size, test_size):
    x, y = load(return_X_y=True)
    x, x_test, y, y_test = train_test_split(
        x, y, train_size=train_size, test_size=test_size, random_state=0
    )
    scale = SCALERS[scaler]().fit(x).transform
    return scale(x), y, scale(x_test), y_test


def cross_entropy(probabilities, labels):
    return -np.log(probabilities[np.arange(len(labels)), labels].clip(1e-15)).mean()


def svr_diabetes(p):
    """Mean squared error of support vector regression, on a standardised target."""
    x, y, x_test, y_test = split(datasets.load_diabetes, p["scaler"], 220, 220)
    model = SVR(max_iter=1500, **{name: p[name] for name in p if name != "scaler"})
    model.fit(x, (y - y.mean()) / y.std())
    return np.mean((model.predict(x_test) - (y_test - y.mean()) / y.std()) ** 2)


def logistic_cancer(p):
    """Cross-entropy of logistic regression after an optional reduction of the features."""
    x, y, x_test, y_test = split(datasets.load_breast_cancer, p["scaler"], 280, 280)
    reducers = []
    if p["reduce"] == "pca":
        reducers = [PCA(p["components"], whiten=p["whiten"], svd_solver="covariance_eigh")]
    elif p["reduce"] == "select":
        reducers = [SelectKBest(k=p["features"])]
    model = LogisticRegression(
        C=p["C"],
        l1_ratio=float(p["penalty"] == "l1"),
        class_weight={0: p["weight"], 1: 1},
        solver="liblinear",
        max_iter=10,
        tol=1e-3,
        random_state=0,
    )
    return cross_entropy(make_pipeline(*reducers, model).fit(x, y).predict_proba(x_test), y_test)


def models_digits(p):
    """Brier score of one of three classifiers on principal components."""
    x, y, x_test, y_test = split(datasets.load_digits, p["scaler"], 300, 300)
    if p["model"] == "neighbours":
        model = KNeighborsClassifier(
            p["neighbours"],
            weights=lambda distances: (distances / distances[:, :1]) ** -p["sharpness"],
            metric=p["metric"],
            algorithm="brute",
        )
    elif p["model"] == "lda":
        model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=p["shrinkage"])
    else:
        model = GaussianNB(var_smoothing=p["smoothing"])
    pca = PCA(p["components"], whiten=p["whiten"], svd_solver="covariance_eigh")
    probabilities = make_pipeline(pca, model).fit(x, y).predict_proba(x_test)
    return ((probabilities - np.eye(10)[y_test]) ** 2).sum(axis=1).mean()


def mlp_wine(p):
    """Cross-entropy of a perceptron with one to three hidden layers, after 15 epochs."""
    x, y, x_test, y_test = split(datasets.load_wine, p["scaler"], 60, 118)
    passed = ("activation", "solver", "alpha", "learning_rate_init", "momentum", "beta_1")
    model = MLPClassifier(
        [p[f"width_{layer + 1}"] for layer in range(p["depth"])],
        max_iter=15,
        shuffle=False,
        random_state=0,
        **{name: p[name] for name in passed if name in p},
    )
    return cross_entropy(model.fit(x, y).predict_proba(x_test), y_test)


def forest_cancer(p):
    """Brier score of ten trees."""
    x, y, x_test, y_test = split(datasets.load_breast_cancer, "standard", 200, 360)
    kind = ExtraTreesClassifier if p["extra"] else RandomForestClassifier
    model = kind(10, random_state=0, **{name: p[name] for name in p if name != "extra"})
    return np.mean((model.fit(x, y).predict_proba(x_test)[:, 1] - y_test) ** 2)


def boosting_diabetes(p):
    """Mean squared error of 15 boosted trees."""
    x, y, x_test, y_test = split(datasets.load_diabetes, "standard", 200, 240)
    model = GradientBoostingRegressor(n_estimators=15, random_state=0, **p)
    return np.mean((model.fit(x, y).predict(x_test) - y_test) ** 2)


def sgd_digits(p):
    """Brier score of a linear model that tells odd digits from even ones, after five epochs."""
    x, y, x_test, y_test = split(datasets.load_digits, p["scaler"], 400, 600)
    options = {name: p[name] for name in p if name != "scaler"}
    model = SGDClassifier(max_iter=5, tol=None, random_state=0, **options).fit(x, y % 2)
    return np.mean((model.predict_proba(x_test)[:, 1] - y_test % 2) ** 2)


def nystroem_digits(p):
    """Squared error of ridge regression on the classes, with an approximate kernel."""
    x, y, x_test, y_test = split(datasets.load_digits, p["scaler"], 200, 300)
    options = {name: p[name] for name in p if name not in ("scaler", "alpha")}
    model = make_pipeline(Nystroem(random_state=0, **options), Ridge(p["alpha"]))
    predicted = model.fit(x, np.eye(10)[y]).predict(x_test)
    return ((predicted - np.eye(10)[y_test]) ** 2).sum(axis=1).mean()


SCALER = Categorical(list(SCALERS))
TASKS = {
    "svr-diabetes": Task(
        {
            "scaler": SCALER,
            "C": Float(1e-3, 1e2, log=True),
            "epsilon": Float(1e-2, 2, log=True),
            "kernel": Categorical(["linear", "rbf", "poly", "sigmoid"]),
            "gamma": Float(1e-4, 1, log=True, when={"kernel": ["rbf", "poly", "sigmoid"]}),
            "coef0": Float(-1, 2, when={"kernel": ["poly", "sigmoid"]}),
            "degree": Int(2, 4, when={"kernel": ["poly"]}),
        },
        svr_diabetes,
    ),
    "logistic-cancer": Task(
        {
            "scaler": SCALER,
            "reduce": Categorical(["none", "pca", "select"]),
            "components": Int(1, 30, when={"reduce": ["pca"]}),
            "whiten": Categorical([False, True], when={"reduce": ["pca"]}),
            "features": Int(1, 30, when={"reduce": ["select"]}),
            "penalty": Categorical(["l1", "l2"]),
            "C": Float(1e-3, 1e3, log=True),
            "weight": Float(0.1, 10, log=True),
        },
        logistic_cancer,
    ),
    "models-digits": Task(
        {
            "scaler": SCALER,
            "components": Int(2, 50),
            "whiten": Categorical([False, True]),
            "model": Categorical(["neighbours", "lda", "bayes"]),
            "neighbours": Int(1, 50, log=True, when={"model": ["neighbours"]}),
            "sharpness": Float(0.1, 100, log=True, when={"model": ["neighbours"]}),
            "metric": Categorical(["euclidean", "cosine"], when={"model": ["neighbours"]}),
            "shrinkage": Float(1e-4, 1, log=True, when={"model": ["lda"]}),
            "smoothing": Float(1e-6, 1, log=True, when={"model": ["bayes"]}),
        },
        models_digits,
    ),
    "mlp-wine": Task(
        {
            "scaler": SCALER,
            "depth": Int(1, 3),
            "width_1": Int(4, 64, step=4),
            "width_2": Int(4, 64, step=4, when={"depth": [2, 3]}),
            "width_3": Int(4, 64, step=4, when={"depth": [3]}),
            "activation": Categorical(["relu", "tanh", "logistic"]),
            "alpha": Float(1e-5, 10, log=True),
            "learning_rate_init": Float(1e-4, 0.5, log=True),
            "solver": Categorical(["adam", "sgd"]),
            "momentum": Float(0, 0.99, when={"solver": ["sgd"]}),
            "beta_1": Float(0, 0.99, when={"solver": ["adam"]}),
        },
        mlp_wine,
    ),
}
# Written once the default method was fixed, as a check on its lead in the others.
FURTHER_TASKS = {
    "forest-cancer": Task(
        {
            "extra": Categorical([False, True]),
            "criterion": Categorical(["gini", "entropy"]),
            "max_depth": Int(1, 16, log=True),
            "min_samples_leaf": Int(1, 40, log=True),
            "max_features": Float(0.05, 1),
            "bootstrap": Categorical([False, True]),
            "max_samples": Float(0.1, 1, when={"bootstrap": [True]}),
        },
        forest_cancer,
    ),
    "boosting-diabetes": Task(
        {
            "loss": Categorical(["squared_error", "huber"]),
            "alpha": Float(0.5, 0.99, when={"loss": ["huber"]}),
            "learning_rate": Float(1e-2, 1, log=True),
            "max_depth": Int(1, 4),
            "min_samples_leaf": Int(2, 60, log=True),
            "subsample": Float(0.3, 1),
            "max_features": Float(0.1, 1),
        },
        boosting_diabetes,
    ),
    "sgd-digits": Task(
        {
            "scaler": SCALER,
            "loss": Categorical(["log_loss", "modified_huber"]),
            "penalty": Categorical(["l1", "l2", "elasticnet"]),
            "l1_ratio": Float(0, 1, when={"penalty": ["elasticnet"]}),
            "alpha": Float(1e-6, 1, log=True),
            "learning_rate": Categorical(["optimal", "constant", "invscaling"]),
            "eta0": Float(1e-4, 1, log=True, when={"learning_rate": ["constant", "invscaling"]}),
            "power_t": Float(0.1, 0.9, when={"learning_rate": ["invscaling"]}),
            "average": Categorical([False, True]),
        },
        sgd_digits,
    ),
    "nystroem-digits": Task(
        {
            "scaler": SCALER,
            "kernel": Categorical(["rbf", "laplacian", "poly", "cosine"]),
            "gamma": Float(1e-4, 1, log=True, when={"kernel": ["rbf", "laplacian", "poly"]}),
            "degree": Int(2, 4, when={"kernel": ["poly"]}),
            "coef0": Float(0, 2, when={"kernel": ["poly"]}),
            "n_components": Int(10, 100),
            "alpha": Float(1e-5, 10, log=True),
        },
        nystroem_digits,
    ),
}
