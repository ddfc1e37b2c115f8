import numpy as np
import pandas as pd
import pytest
from growth_oracles import bind, person_model, two_groups
from scipy import stats


@pytest.mark.parametrize("analysis", [{}, {"degree": 2, "time_specific": ["residual_variance"]}])
def test_discrepancies_match_their_definitions(analysis):
    data = two_groups(3, gaps=0.5)
    model = bind(data, class_specific=["covariance", "residual_variance"], **analysis)
    theta = model.start(np.random.default_rng(0))
    shares, deviations, own = theta[:, 0], [], []
    for person in range(data.persons):
        parts = [person_model(model, row, person) for row in model.report(theta)]
        mean = shares @ [part[0] for part in parts]
        square = shares @ [residual**2 + np.diag(z @ psi @ z.T) + noise for residual, z, psi, noise, _ in parts]
        deviations.extend(mean / np.sqrt(square - mean**2))
        terms = np.vander(data.time[data.person == person], model.layout.p)
        rest = np.eye(len(terms)) - terms @ np.linalg.pinv(terms)
        if len(terms) > model.layout.p:
            own.extend(rest @ data.outcome[data.person == person] / np.sqrt(np.diag(rest)))

    def between_times(values):
        return pd.Series(values).groupby(data.time).transform("mean").var(ddof=0)

    squares, moments = np.square(deviations), stats.moment(own, [2, 3, 4], center=0)
    assert model.discrepancies(data, theta) == pytest.approx(
        {
            "mean_curve": between_times(deviations),
            "spread_over_time": between_times(squares) / squares.mean() ** 2,
            "residual_kurtosis": moments[2] / moments[0] ** 2,
            "residual_skewness": abs(moments[1]) / moments[0] ** 1.5,
        }
    )
