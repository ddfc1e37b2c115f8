"""EM for normal residuals, on the sampler's densities and sums. The same pass gives the log-likelihood's gradient."""

from enumix.families.growth.kernels.allocation import (
    allot_persons,
    class_features,
    class_gram,
    class_precision,
    prepare_densities,
    stand_ins,
    sum_mean_equations,
    weigh_observations,
)
from enumix.families.growth.kernels.conjugate import pooled_classes
from enumix.families.growth.kernels.density import (
    COUNT,
    as_usual,
    covariance_column,
    cross_residual,
    effects_given,
    gram_product,
    is_usual,
    squared_error,
    variance_column,
)
from enumix.families.growth.kernels.groups import Groups, Work
from enumix.families.growth.layout import LEAST_VARIANCE, MAX_TERMS, Layout
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total
from enumix.numerics.matrices import cholesky, clear, solve


@step
def _best_means(work: Work, theta: Array, g: int, p: int) -> None:
    """Generalised least squares. A slight pull to the old means keeps a nearly empty class in place."""
    root, zero = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, MAX_TERMS)
    for i in range(p):
        theta[g, 1 + i], zero[i] = work.pull[g, i] + 1e-9 * theta[g, 1 + i], 0.0
        for j in range(p):
            root[i, j] = work.information[g, i, j] + 1e-9 * (i == j)
    cholesky(root, p, root)
    solve(root, theta[g, 1:], zero, p)


@step
def _score_variances(groups: Groups, work: Work, theta: Array, g: int, layout: Layout, zero: Lanes) -> None:
    """Twice class g's gradient in its covariance (`scatter`) and in its log variance (`errors`)."""
    q, precision, means = layout.q, class_precision(theta, g, layout), theta[g, 1:]
    outer, columns = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    residual, effects = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    distance, seen = double(0.0), double(0.0)
    clear(outer, q, q)
    for block in range(len(groups.occasions)):
        gram, sums = class_gram(work, g)[block], as_lanes(work.sums)[g, block]
        distance += squared_error(gram, sums, means, layout.p)
        seen += sums[COUNT] * as_lanes(groups.occasions)[block]
        stand_ins(gram, sums, means, layout, columns)
        for k in range(q):
            for i in range(q):
                residual[i] = columns[i, k]
            effects_given(residual, zero, as_lanes(work.spread)[g, block], precision, q, effects)
            for i in range(q):
                distance -= residual[i] * effects[i]
                residual[i] = precision * (residual[i] - gram_product(gram, i, effects, q))
                for j in range(i + 1):
                    outer[i, j] += residual[i] * residual[j]
    work.seen[g, 0] = total(seen)
    work.errors[g, 0] = precision * total(distance) - work.seen[g, 0]
    for i in range(q):
        for j in range(q):
            work.scatter[g, i, j] = total(outer[max(i, j), min(i, j)]) - work.information[g, i, j]
            work.errors[g, 0] -= work.scatter[g, i, j] * theta[g, covariance_column(layout, i, j)]


@step
def _score_slots(groups: Groups, work: Work, theta: Array, g: int, layout: Layout, zero: Lanes) -> None:
    """Likewise for each time-specific log variance, from every observation's expected squared residual."""
    residual, effects = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    for slot in range(layout.slots):
        work.errors[g, slot] = work.seen[g, slot] = 0.0
    for block in range(len(groups.occasions)):
        spread = as_lanes(work.spread)[g, block]
        cross_residual(class_gram(work, g)[block], class_features(work, g)[block], theta[g, 1:], layout, residual)
        effects_given(residual, zero, spread, 1.0, layout.q, effects)
        for row in range(groups.first_row[block], groups.first_row[block + 1]):
            terms, slot = as_lanes(groups.row_design)[row], groups.row_slot[row]
            error, unsure = as_lanes(groups.row_outcome)[row], double(0.0)
            for i in range(layout.p):
                error -= terms[i] * theta[g, 1 + i]
            for k in range(layout.q):
                error -= terms[k] * effects[k]
                loading = double(0.0)
                for i in range(layout.q):
                    loading += terms[i] * spread[i, k]
                unsure += loading * loading
            member = as_lanes(work.sums)[g, block, COUNT] * as_lanes(groups.row_seen)[row]
            expected = (error * error + unsure) / theta[g, variance_column(layout, slot)]
            work.errors[g, slot] += total(member * (expected - 1.0))
            work.seen[g, slot] += total(member)


@step
def _update_variances(work: Work, theta: Array, layout: Layout) -> None:
    """EM's updates, written as steps along the gradient: covariance += covariance scatter covariance / persons."""
    classes, q = len(theta), layout.q
    old = scratch(0.0, (MAX_TERMS, MAX_TERMS))
    for g in range(classes):
        together, size = pooled_classes(layout.own_covariance, g * layout.own_covariance, classes), 1e-9
        for other in together:
            size += work.sizes[other]
        for i in range(q):
            for j in range(q):
                old[i, j] = theta[g, covariance_column(layout, i, j)]
        for i in range(q):
            for j in range(i + 1):
                entry = old[i, j]
                for other in together:
                    for k in range(q):
                        for m in range(q):
                            entry += old[i, k] * work.scatter[other, k, m] * old[m, j] / size
                theta[g, covariance_column(layout, i, j)] = theta[g, covariance_column(layout, j, i)] = entry
        for slot in range(layout.slots):
            excess, seen, column = 0.0, 1e-9, variance_column(layout, slot)
            for other in pooled_classes(layout.own_variance, g * layout.own_variance, classes):
                excess += work.errors[other, slot]
                seen += work.seen[other, slot]
            theta[g, column] = max(theta[g, column] * (1.0 + excess / seen), LEAST_VARIANCE)


@step
def _climb(groups: Groups, work: Work, theta: Array, layout: Layout, iterations: int, tolerance: float) -> float:
    zero = scratch(double(0.0), MAX_TERMS)
    for i in range(layout.q):
        zero[i] = 0.0
    before = -1e300
    while True:
        if layout.slots > 1:
            weigh_observations(groups, work, theta, layout)
        prepare_densities(groups, work, theta, layout)
        log_likelihood = allot_persons(groups, work, layout, None)
        finished = iterations == 0 or not log_likelihood > before + tolerance
        persons = 0.0
        for g in range(len(theta)):
            sum_mean_equations(work, theta, g, layout)
            persons += work.sizes[g]
            if not finished:
                _best_means(work, theta, g, layout.p)
            _score_variances(groups, work, theta, g, layout, zero)
            if layout.slots > 1:
                _score_slots(groups, work, theta, g, layout, zero)
        if finished:
            return log_likelihood
        _update_variances(work, theta, layout)
        for g in range(len(theta)):
            theta[g, 0] = max(work.sizes[g] / persons, 1e-200)
        before, iterations = log_likelihood, iterations - 1


@jit
def run_em(groups: Groups, work: Work, theta: Array, layout: Layout, iterations: int, tolerance: float) -> float:
    """Move `theta` uphill, for at most `iterations`. Returns its log-likelihood, and leaves its gradient in `work`."""
    if is_usual(layout):
        return _climb(groups, work, theta, as_usual(layout), iterations, tolerance)
    return _climb(groups, work, theta, layout, iterations, tolerance)
