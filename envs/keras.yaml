# Convolutional decoders on CPUs.
channels:
  - conda-forge
dependencies:
  - beautifulsoup4=4.15.0
  - h5py=3.16.0
  - keras=3.15.1
  - natsort=8.4.0
  - nibabel=5.4.2
  - numpy=2.5.4
  - pandas=3.0.6
  - pydantic=2.14.1
  - python=3.12
  - scipy=1.18.1
  - tensorflow=2.19.1=cpu*
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
variables:
  PYTHONNOUSERSITE: "1" # Packages under ~/.local would come before these.
