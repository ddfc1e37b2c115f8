# The PyMC engine.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - arviz==1.3.0
      - filelock==4.7.0
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.5.5
      - nutpie==0.16.11
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic-core==2.50.5
      - pymc==6.5.1
      - pytensor==3.4.1
      - scipy==1.18.1
      - threadpoolctl==3.8.0
