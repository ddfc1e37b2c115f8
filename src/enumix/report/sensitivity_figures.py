"""The figures of a sensitivity analysis."""

import numpy as np
from matplotlib.figure import Figure

from enumix.enumeration.sensitivity import NOTABLE_SHIFT
from enumix.report import style
from enumix.report.sensitivity_findings import Findings
from enumix.report.text import number, shorten

ROWS = 20
PANELS = 6
MOST_PRIORS = 24
DARKEST = 2.0  # posterior SDs


@style.print_style()
def shift_figure(findings: Findings) -> Figure:
    """Estimates down, priors across."""
    labels, priors = findings.movers(ROWS), list(findings.priors.index[1 : MOST_PRIORS + 1])
    table = findings.shifts.pivot(index="label", columns="prior", values="shift").reindex(index=labels, columns=priors)
    figure, (axes,) = style.new_panels(1, 1, 0.4 + 0.19 * len(labels))
    axes.pcolormesh(table.to_numpy(), cmap="RdBu_r", vmin=-DARKEST, vmax=DARKEST, edgecolors="white", linewidth=0.6)
    for (row, column), shift in np.ndenumerate(table.to_numpy()):
        if abs(shift) >= 0.1:
            axes.text(
                column + 0.5,
                row + 0.5,
                number(shift, 1 if abs(shift) < 100 else 0),
                size=7.5 if len(priors) <= 12 else 5.5,
                color="white" if abs(shift) > 0.55 * DARKEST else style.INK,
                weight="bold" if abs(shift) >= NOTABLE_SHIFT else "normal",
                ha="center",
                va="center_baseline",
                in_layout=False,
            )
    axes.set_xticks(
        np.arange(len(priors)) + 0.5,
        [shorten(name, 24) for name in priors],
        rotation=35,
        ha="left",
        rotation_mode="anchor",
    )
    axes.set_yticks(np.arange(len(labels)) + 0.5, [shorten(label, 42) for label in labels])
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure


@style.print_style()
def interval_figure(findings: Findings) -> Figure:
    """For the estimates that move most: under each prior, the prior's interval behind the posterior's."""
    labels, priors = findings.movers(PANELS), list(findings.priors.index[: MOST_PRIORS + 1])
    figure, panels = style.new_panels(len(labels), 3, 0.5 + 0.15 * len(priors), shared=True)
    y = np.arange(len(priors))
    for axes, label in zip(panels, labels, strict=True):
        rows = findings.shifts[findings.shifts["label"] == label].set_index("prior").reindex(priors)
        low, high = rows["lower"].min(), rows["upper"].max()
        low, high = low - ((high - low) / 2 or 1), high + ((high - low) / 2 or 1)
        ends = rows[["prior_lower", "prior_upper"]].clip(low, high).to_numpy().T
        axes.hlines(y, *ends, color=style.FAINT, linewidth=6, label="Prior, central 95%")
        axes.hlines(y, rows["lower"], rows["upper"], color=style.colour(0), label="Posterior, central 95%")
        axes.plot(rows["estimate"], y, "o", color=style.colour(0), markersize=3.5)
        axes.axvline(rows["estimate"].iloc[0], color=style.MUTED, linewidth=0.6, linestyle=":")
        axes.set_ylim(len(priors) - 0.4, -0.6)
        axes.margins(x=0.02)
        axes.set_title(shorten(label, 32), fontsize=7.5)
        style.plain_ticks(axes.xaxis, 3)
        axes.tick_params(left=False)
    panels[0].set_yticks(y, [shorten(name, 24) for name in priors])
    figure.legend(handles=panels[0].collections[:], loc="outside upper center", ncols=2)
    return figure
