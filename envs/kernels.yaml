# Simulation, the Gibbs engine, the log-likelihoods and the criteria.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - filelock==4.7.0
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.5.5
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic-core==2.50.5
      - scipy==1.18.1
      - threadpoolctl==3.8.0
