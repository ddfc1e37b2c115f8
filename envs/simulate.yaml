# Simulating data sets.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - numpy==2.5.5
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic-core==2.50.5
