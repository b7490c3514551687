# The studies of real-studies.md. `data` is the folder of real data.
datasets:
  haxby:
    format: nifti
    subjects: all
    betas: data/haxby2001/betas/sub-{subject}_betas.nii.gz
    trials: data/haxby2001/betas/sub-{subject}_trials.tsv
    mask: data/haxby2001/betas/sub-{subject}_mask.nii.gz
  animals:
    format: nifti
    subjects: all
    betas: data/animals6/sub-{subject}_tmaps.nii.gz
    trials: data/animals6/trials.tsv
  fingers:
    format: array
    subjects: all
    betas: data/fingers/sub-{subject}_patterns.npy
    trials: data/fingers/sub-{subject}_trials.tsv
  pain:
    format: nifti
    subjects: all
    space: MNI
    betas: data/pain/sub-{subject}_betas.nii.gz
    trials: data/pain/trials.tsv
  words:
    format: array
    subjects: all
    betas: data/mitchell-words/sub-{subject}_patterns.npy
    trials: data/mitchell-words/trials.tsv
  objects:
    format: rdm
    subjects: all
    regions: [EVC, IT]
    path: data/objects92/brain15/sub-{subject}_{region}.tsv
  actions:
    format: rdm
    subjects: all
    regions: [EV, LO, VT]
    path: data/actions/brain/sub-{subject}_{region}.npy
    names: &videos data/actions/stimuli.txt

decoding:
  haxby: {dataset: haxby, decoders: [auto, svm]}
  animals:
    dataset: animals
    target: stimulus
    decoders: [auto, svm]
    regions: &masks {VT: "data/animals6/sub-{subject}_VT.nii.gz", EV: "data/animals6/sub-{subject}_EV.nii.gz"}
  fingers: {dataset: fingers, target: stimulus, decoders: [auto, svm]}
  pain: {dataset: pain, target: stimulus, splits: [subjects], decoders: [auto, svm], permutations: 39}
  pain_map: {dataset: pain, target: stimulus, splits: [subjects], searchlight: true, radius: 8}
  words: {dataset: words, splits: [stimuli], decoders: [auto, svm]}

models:
  hmax: {kind: hmax, dictionary_images: data/scenes/dictionary}
  bow: {kind: bow, dictionary_images: data/scenes/dictionary}
  category: {kind: category}
  verbs: {kind: features, path: data/mitchell-words/verbs.tsv}
  transitivity: {kind: rdm, path: data/actions/models/transitivity.npy, names: *videos}
  sociality: {kind: rdm, path: data/actions/models/sociality.npy, names: *videos}
  person: {kind: rdm, path: data/actions/models/person.npy, names: *videos}
  object: {kind: rdm, path: data/actions/models/object.npy, names: *videos}
  scene: {kind: rdm, path: data/actions/models/scene.npy, names: *videos}
  motion: {kind: rdm, path: data/actions/models/motion.npy, names: *videos}
  gaze: {kind: rdm, path: data/actions/models/gaze.npy, names: *videos}
  verb: {kind: rdm, path: data/actions/models/verb.npy, names: *videos}
  nonverb: {kind: rdm, path: data/actions/models/nonverb.npy, names: *videos}

rsa:
  vision: {dataset: objects, models: [hmax, bow], images: data/objects92/images}
  classes: {dataset: animals, models: [category], regions: *masks, searchlight: false}
  meaning: {dataset: words, models: [verbs, category]}
  actions:
    dataset: actions
    models: [transitivity, sociality, person, object, scene, motion, gaze, verb, nonverb]
    regression: rank
    similarity: [spearman]

encoding:
  meaning: {dataset: words, models: [verbs, category]}
