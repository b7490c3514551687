# Layers of pretrained image networks.
channels:
  - conda-forge
dependencies:
  - beautifulsoup4=4.15.0
  - h5py=3.16.0
  - natsort=8.4.0
  - numpy=2.5.4
  - pandas=3.0.6
  - pillow=12.3.0
  - pydantic=2.14.1
  - python=3.12
  - pytorch-cpu=2.13.0
  - safetensors=0.8.0
  - scipy=1.18.1
  - threadpoolctl=3.7.0
  - timm=1.0.27
  - torchvision=0.28.0=cpu*
  - tqdm=4.70.1
variables:
  PYTHONNOUSERSITE: "1" # Packages under ~/.local would come before these.
