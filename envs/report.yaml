# The figures and the report.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.5.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydantic-core==2.50.5
      - ruamel-yaml==0.19.1
      - rich==15.0.0
      - seaborn==0.13.2
