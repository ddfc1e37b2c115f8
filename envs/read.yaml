# Reading a study's data files.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - numpy==2.5.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic-core==2.50.5
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
