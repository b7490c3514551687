# A group's answers by region: accuracy, the fit of models, and differences between them.
datasets:
  main:
    format: nifti
    subjects: all
    betas: data/sub-{subject}_betas.nii.gz # 4D, one volume per row of trials.
    trials: data/sub-{subject}_trials.tsv # run, stimulus, and any label columns.
decoding:
  category:
    dataset: main
    regions: &regions {VT: "data/sub-{subject}_VT.nii.gz", EV: "data/sub-{subject}_EV.nii.gz"}
models:
  category: {kind: category}
  shape: {kind: rdm, path: data/shape.tsv}
rsa:
  geometry: {dataset: main, models: [category, shape], regions: *regions, searchlight: false, similarity: [spearman]}
contrasts:
  where: {analysis: category, regions: [VT, EV]}
