"""Answers the cases on standard input with scipy and numpy."""

import json
import sys

import numpy as np
from scipy import stats


def wilson(passed, tasks):
    interval = stats.binomtest(passed, tasks).proportion_ci(method="wilson")
    return [interval.low, interval.high]


def mcnemar(won, lost):
    return [stats.binomtest(won, won + lost).pvalue]


def pass_at(k, passed, tried):
    return [stats.hypergeom.sf(0, tried, passed, k)]


def sign_flip(*gains):
    test = stats.permutation_test((np.array(gains),), np.sum, permutation_type="samples", n_resamples=np.inf)
    return [test.pvalue]


def agresti_min(won, lost, tasks):
    b, c, n = won + 0.5, lost + 0.5, tasks + 2
    return np.clip(stats.norm.interval(0.95, (b - c) / n, np.sqrt(b + c - (b - c) ** 2 / n) / n), -1, 1)


def quantile(q, *values):
    return [np.quantile(values, q)]


json.dump([[float(x) for x in globals()[case["Name"]](*case["Args"])] for case in json.load(sys.stdin)], sys.stdout)
