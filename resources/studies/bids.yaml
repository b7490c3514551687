# From fMRIPrep's output. Edit the paths and names, and start it with `voxlens run`.
datasets:
  main:
    format: bids
    root: data/derivatives/fmriprep
    # raw: data # The raw BIDS folder, if the events are there.
    task: objects
    subjects: ["01"]
    # space: MNI152NLin2009cAsym # Or a surface: fsaverage5, fsaverage, fsnative or fsLR.
decoders:
  svm: {kind: svm}
decoding:
  objects: {dataset: main, target: trial_type, decoders: [svm]}
models:
  animacy:
    kind: category
    groups: {animate: [face, cat], inanimate: [bottle, chair, house, scissors, scrambledpix, shoe]}
rsa:
  animacy: {dataset: main, models: [animacy]}
