# HMAX, the bag of words and the demo's photographs.
channels:
  - conda-forge
dependencies:
  - beautifulsoup4=4.15.0
  - h5py=3.16.0
  - natsort=8.4.0
  - nibabel=5.4.2
  - nilearn=0.14.1
  - numba=0.68.0
  - numpy=2.5.4
  - pandas=3.0.6
  - pillow=12.3.0
  - py-opencv=4.13.0=headless*
  - pydantic=2.14.1
  - python=3.12
  - scikit-image=0.26.0
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
variables:
  PYTHONNOUSERSITE: "1" # Packages under ~/.local would come before these.
