"""LIBSVM files, through scikit-learn's parser. A column is named by its index in the file."""

import io
import re

import numpy as np
from scipy import sparse

from graftree.data.readers.options import MOST_COLUMNS, Contents, Request
from graftree.data.table import Column, Table, canonical
from graftree.errors import DataError


def read_libsvm(text: str, request: Request) -> Contents:
    if several := re.search(r"(?m)^[^\s:#]*,", text):
        line = text.count("\n", 0, several.start()) + 1
        raise DataError(f"line {line} has several labels, but a tree here predicts one class.")
    try:
        X, y = _parse(text)
    except (ValueError, OverflowError) as error:
        line = _first_bad_line(text)
        raise DataError(f"line {line} is not `label index:value ...`: {error}") from error
    if X.shape[1] > MOST_COLUMNS:
        raise DataError(f"It has an index above {MOST_COLUMNS:,}, the limit.")
    first, stop = int(not (X.indices == 0).any()), X.shape[1]
    for name in request.schema.names if request.schema else ():  # absent columns are zeros
        if re.fullmatch(r"x\d{1,7}", name):
            first, stop = min(first, int(name[1:])), max(stop, int(name[1:]) + 1)
    X.resize(len(y), max(stop, first))
    matrix = canonical(sparse.hstack([X[:, first:], sparse.csr_array(y[:, None])], format="csr"))
    columns = (*(Column(f"x{index}") for index in range(first, X.shape[1])), Column("class"))
    return Contents(Table(matrix, columns))


def _parse(text: str) -> tuple[sparse.csr_array, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    return sparse.csr_array(X), y


def _first_bad_line(text: str) -> int:
    lines = text.split("\n")
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse("\n".join(lines[low:middle]))
            low = middle
        except (ValueError, OverflowError):
            high = middle
    return low + 1
