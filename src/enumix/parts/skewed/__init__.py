"""Growth curves whose random effects are skewed and heavy-tailed. `numerics/skewed.py` defines their distribution."""
