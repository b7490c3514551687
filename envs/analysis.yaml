# Data import, linear decoders, searchlights and the report.
channels:
  - conda-forge
dependencies:
  - beautifulsoup4=4.15.0
  - h5py=3.16.0
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - natsort=8.4.0
  - nibabel=5.4.2
  - nilearn=0.14.1
  - numba=0.68.0
  - numpy=2.5.4
  - pandas=3.0.6
  - pydantic=2.14.1
  - pymatreader=1.3.2
  - python=3.12
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
variables:
  PYTHONNOUSERSITE: "1" # Packages under ~/.local would come before these.
