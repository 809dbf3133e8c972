"""scikit-learn's classifiers as baselines, with nominal and missing values encoded in the fold."""

import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from graftree.arrays import Array, Matrix, stored_values
from graftree.data.schema import learn_schema
from graftree.data.table import Table
from graftree.data.text import Vectorizer
from graftree.errors import ConfigError, DataError, suggestion


def find_classifier(name: Any) -> Any:
    """An instance from scikit-learn's name for its class, or from the dotted path of any class."""
    from sklearn.base import BaseEstimator, is_classifier
    from sklearn.utils import all_estimators

    found = name
    if isinstance(name, str):
        name = name.removeprefix("sklearn:")
        known = dict(all_estimators(type_filter="classifier"))
        found = known.get(name)
        if "." in name:
            packages = ("ensemble", "linear_model", "naive_bayes", "neighbors", "svm", "tree")
            try:
                found = pkgutil.resolve_name("sklearn." * name.startswith(packages) + name)
            except (ImportError, AttributeError, ValueError) as error:
                raise ConfigError(f"Cannot import {name!r}: {error}.") from error
        if found is None:
            raise ConfigError(f"scikit-learn has no classifier {name!r}. {suggestion(name, known)}")
    if isinstance(found, type) and issubclass(found, BaseEstimator):
        try:
            found = found()
        except TypeError as error:
            raise ConfigError(
                f"{name} must be given its parts, which only Python can do: {error}."
            ) from error
    if not isinstance(found, BaseEstimator) or not is_classifier(found):
        raise ConfigError(f"{name!r} is not a scikit-learn classifier.")
    return found


def with_parameters(classifier: Any, parameters: Mapping[str, Any]) -> Any:
    from sklearn.base import clone

    changed, known = clone(classifier), classifier.get_params()
    for key, value in parameters.items():
        name = key.removeprefix("params.").replace(".", "__")
        if name not in known:
            raise ConfigError(
                f"{type(classifier).__name__} has no parameter {name!r}. {suggestion(name, known)}"
            )
        changed.set_params(**{name: tuple(value) if isinstance(known[name], tuple) else value})
    try:
        if hasattr(changed, "_parameter_constraints"):
            changed._validate_params()  # or a bad value would not show until the first fit
    except ValueError as error:
        raise ConfigError(str(error)) from error
    return changed


class Baseline:
    """A fitted classifier. Nominal columns are one-hot, and missing numbers take the median."""

    def __init__(
        self,
        classifier: Any,
        table: Table,
        y: Array,
        weight: Array,
        side: tuple[str, ...],
        seed: int,
    ) -> None:
        from sklearn.base import clone
        from sklearn.impute import SimpleImputer
        from sklearn.preprocessing import OneHotEncoder
        from sklearn.utils import get_tags
        from sklearn.utils.validation import has_fit_parameter

        self.classifier = clone(classifier)
        unseeded = [
            key
            for key, value in classifier.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        self.classifier.set_params(**dict.fromkeys(unseeded, seed))
        self._accepts = get_tags(classifier).input_tags
        self._schema, X, _ = learn_schema(table, (), side, Vectorizer())
        self._nominal = np.array([column.kind == "nominal" for column in self._schema.features])
        self._one_hot = OneHotEncoder(handle_unknown="ignore")
        self._imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        self._training_numbers = X[:, ~self._nominal] if self._nominal.any() else X
        if self._nominal.any():
            self._one_hot.fit(self._codes(X))
        weights = {} if (weight == 1).all() else {"sample_weight": weight}
        if weights and not has_fit_parameter(classifier, "sample_weight"):
            raise DataError(
                f"The rows have weights, which {type(classifier).__name__} cannot take."
            )
        self.classifier.fit(self._encoded(X), y, **weights)

    def _codes(self, X: Matrix) -> Array:
        codes = X[:, self._nominal]
        return np.asarray(codes.toarray() if sparse.issparse(codes) else codes)

    def _encoded(self, X: Matrix) -> Matrix:
        encoded = X[:, ~self._nominal] if self._nominal.any() else X
        stays_sparse = sparse.issparse(X) and self._accepts.sparse
        # Those that take NaN do so only in dense input.
        if (stays_sparse or not self._accepts.allow_nan) and np.isnan(stored_values(encoded)).any():
            encoded = self._imputer.fit(self._training_numbers).transform(encoded)
        if self._nominal.any():
            encoded = sparse.hstack(
                [sparse.csr_array(encoded), self._one_hot.transform(self._codes(X))], "csr"
            )
        if not sparse.issparse(encoded):
            return encoded
        if not stays_sparse:
            return encoded.toarray()
        index = (
            encoded.indices.astype(np.int32),
            encoded.indptr.astype(np.int32),
        )  # trees want these
        return sparse.csr_matrix((encoded.data, *index), encoded.shape)

    def predict(self, table: Table) -> Array:
        return np.asarray(self.classifier.predict(self._encoded(self._schema.encode(table))))

    def predict_proba(self, table: Table) -> Array | None:
        if not hasattr(self.classifier, "predict_proba"):
            return None
        return np.asarray(self.classifier.predict_proba(self._encoded(self._schema.encode(table))))
