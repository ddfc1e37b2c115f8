"""What compiled code sees of a part: three or four records, each a named tuple of arrays whose methods are `step`s.

A part may use one class for several of them, and a method that it leaves out is skipped. Each works on its part's own
columns of `theta`, in arrays that the mixture provides and that it must use in place.

`density` and `members` are (classes, places): log densities, and the number of each place's persons in each class.
`Part.places` says where each point stands. Places come in whole sixteens, so `as_lanes(density[g])` works. A spare
place has no members, and its density must stay finite. The membership comes first, and sets what the others add to.

**A sampler** holds `theta` (classes, columns) and any latent values.

    add_log_density(density)        which may be given the latent values, and may lack what all classes have in common
    update(members, rng, stream)    draw the parameters and the latent values
    log_prior(g, label) -> float    of class g's parameters under that label's prior, where priors differ by class

**A climber** holds the arrays of a `Climb`.

    add_log_density(density)        in the user's units and in float64, with the latent values integrated out
    place()                         set `theta` from `free`
    add_score(members)              add to `score` the gradient in `free` of the sum of members times log density
    m_step(members)                 optional: EM's update of `theta`
    mend()                          with `m_step`: make an extrapolated `theta` valid, from `safe` if need be

`add_score` and `m_step` always follow `add_log_density` at the same `theta`. The score is by class even for a
coordinate that classes share; the mixture adds those up. A climber with an `m_step` carries nothing over from one
`theta` to the next, and serves many starts.

**A lane climber** is optional. It holds `theta` and `safe` (classes, columns, 16): sixteen climbs by EM, in lanes. It
is handed so many `places` at a time, from the `first`. Here `density` and `members` are (classes, BATCH) float32 lanes.

    prepare()                                  after `theta` has changed
    add_log_density(first, places, density)
    add_members(first, places, members)        to the sums that the M-step needs
    m_step() -> lanes                          gives what rounding its tables to float32 added to the log-likelihood
    mend()

**A scorer** holds `theta` (classes, columns, 16): sixteen draws, in lanes. It is handed one point at a time.

    prepare()                                      after the draws have changed
    add_point_density(point, density)              to (classes,) lanes: the same density as a climber's
    conditional(point, member, stream) -> lanes    the log density in the class marked 1 in `member` (classes,) lanes,
                                                   given a fresh draw of the latent values
    tally(visit, point, chances, counted)          after `conditional`: add what `Part.plug_in` needs to row `visit`.
                                                   `counted` is 1 in the lanes that hold a draw and else 0, and
                                                   `chances` (classes,) is the class probabilities times that
    expected_conditional(point, chances) -> lanes  only where data have counts: the mean of `conditional`
"""

from typing import NamedTuple

from enumix.numerics.arrays import Array


class Climb(NamedTuple):
    """A part's place in a climb to a maximum."""

    theta: Array  # (classes, columns)
    safe: Array  # (classes, columns) the last point that EM itself reached
    free: Array  # (classes, coordinates) the same point without constraints: see `Part.free`
    score: Array  # (classes, coordinates)
