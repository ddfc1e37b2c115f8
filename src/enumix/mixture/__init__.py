"""The mixture, written once: allocation, the sweep, the climb to a maximum and the likelihoods, for any parts."""
