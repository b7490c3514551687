# The demo: a small simulated study. Copy this file for your own, and run it with --configfile.
# Paths start at the working directory. docs/config.md lists every option.
seed: 0
output: results/demo
demo: results/demo/simulated # Simulate the files below into this folder. Leave this out for real data.

datasets:
  nouns:
    format: mitchell
    subjects: [P1, P2, P3, P4, P5]
    path: results/demo/simulated/data-science-{subject}.mat
  scenes:
    format: nifti
    subjects: ["01", "02", "03", "04", "05", "06"] # In quotes, or YAML reads 01 as 1.
    betas: results/demo/simulated/sub-{subject}_betas.nii.gz # 4D, one volume per row of trials.
    trials: results/demo/simulated/sub-{subject}_trials.tsv # run, stimulus, and any label columns.
    mask: results/demo/simulated/mask.nii.gz
    space: MNI152NLin2009aSym # A shared space gives average and group maps.

# What was the person seeing? The networks are smaller and trained more briefly than the paper's, to be quick.
decoders:
  svm: {kind: svm}
  cnn2d: &small
    kind: cnn
    dimensions: 2
    filters: [8, 16]
    kernels: [3, 3]
    convolutions: [1, 1]
    dense: 64
    batch: 32
    learning_rate: 0.003
    steps: 120
  cnn3d: {<<: *small, dimensions: 3}

decoding:
  category: # For the group, with the default decoder.
    dataset: nouns
    target: category
    splits: [runs, stimuli, subjects] # Also: pooled, paper, paper-pooled.
    permutations: 100
  networks:
    dataset: nouns
    subjects: [P1]
    decoders: [svm, cnn2d, cnn3d]
    splits: [runs]
    permutations: 100

# Which model of vision explains each part of the brain? The paper's dictionaries hold 4,000 entries each.
models:
  hmax: {kind: hmax, dictionary_images: results/demo/simulated/dictionary, prototypes: 1000}
  bow: {kind: bow, dictionary_images: results/demo/simulated/dictionary, words: 500, size: 128, sizes: [4, 6, 8]}

rsa:
  dictionaries:
    dataset: scenes
    images: results/demo/simulated/stimuli # A file's name without its suffix is its stimulus.
    models: [hmax, bow]
    draws: 1000 # 0 gives effect sizes only.
    atlas: results/demo/simulated/planted.nii.gz # Optional. Here, the regions that the simulation planted.
    atlas_labels: results/demo/simulated/planted.tsv

# The same question, by predicting each voxel's response to new images. The features are computed once for both.
encoding:
  prediction:
    dataset: scenes
    images: results/demo/simulated/stimuli
    models: [hmax, bow]
    correction: cluster # Single voxels are noisy. This lets their neighbours count.
    draws: 500
    atlas: results/demo/simulated/planted.nii.gz
    atlas_labels: results/demo/simulated/planted.tsv
