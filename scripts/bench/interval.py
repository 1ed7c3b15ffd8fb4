# SPDX-License-Identifier: GPL-2.0
"""An average of noisy timings, with its error."""
import random
import statistics


def trimmed_mean(values: list[float]) -> float:
    cut = len(values) // 10
    return statistics.fmean(sorted(values)[cut:len(values) - cut])


def interval(values: list[float]) -> tuple[float, float]:
    """The mean of the middle 80%, and half the width of its 95% interval, by bootstrap."""
    means = (trimmed_mean(random.choices(values, k=len(values))) for _ in range(500))
    return trimmed_mean(values), 2 * statistics.stdev(means)
