"""Speed, measured beside the peers in the same run. `python -m benchmarks --help` lists the parts."""
