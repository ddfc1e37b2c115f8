# Reading data files, the tables, the figures and the report; and every job of a study with plugins.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - filelock==4.7.0
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.5.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic-core==2.50.5
      - pydantic==2.14.4
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - python-docx==1.2.0
      - rich==15.0.0
      - ruamel-yaml==0.19.1
      - scipy==1.18.1
      - seaborn==0.13.2
      - threadpoolctl==3.8.0
