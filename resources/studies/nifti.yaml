# Edit the paths, delete what you do not need, and start it with `voxlens run`.
# Paths start at the working directory. docs/config.md lists every option.
output: results

datasets:
  main:
    format: nifti # Also: bids, spm, feat, mitchell, array, rdm.
    subjects: ["01", "02"] # In quotes, or YAML reads 01 as 1. Or: all.
    betas: data/sub-{subject}_betas.nii.gz # 4D, one volume per row of trials.
    trials: data/sub-{subject}_trials.tsv # run, stimulus, and any label columns.
    # mask: data/sub-{subject}_mask.nii.gz
    # space: MNI152NLin2009cAsym # If the subjects share one: adds average and group maps.

# What was the person seeing?
decoding:
  category:
    dataset: main
    target: category
    decoders: [auto] # Also: svm, lda, logistic, ridge, correlation, cnn.
    # regions: {VT: "data/sub-{subject}_VT.nii.gz"}
    # searchlight: true

# Which model of vision explains each part of the brain?
models:
  hmax: {kind: hmax, dictionary_images: data/photos} # 100 or more photographs that are not stimuli.
  bow: {kind: bow, dictionary_images: data/photos}
rsa:
  vision:
    dataset: main
    images: data/stimuli # A file's name without its suffix is its stimulus.
    models: [hmax, bow]
