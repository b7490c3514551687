# Generated from the option classes by docs/config_reference.py.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: []
properties:
  seed: {description: Every random draw derives from this and its job's names., default: 0, minimum: 0, type: integer}
  output: {description: The folder for all results., default: results, format: path, type: string}
  max_steps:
    description: Cuts every network's training short, for a trial run. Results are labelled so.
    default: null
    anyOf:
    - {minimum: 1, type: integer}
    - {type: 'null'}
  gpu:
    description: Whether networks ask for a GPU. `auto` does if the cluster or this machine has one that they can use.
    default: auto
    enum: [auto, true, false]
  job_hours: {description: Long trainings and maps are split among jobs of about this many core-hours. It changes no result.,
    default: 2.0, exclusiveMinimum: 0, type: number}
  published:
    description: A table of published scores to print beside ours, or `nathawani` for that paper's.
    default: null
    anyOf:
    - {format: path, type: string}
    - {type: 'null'}
  demo:
    description: Simulates the demo's files into this folder.
    default: null
    anyOf:
    - {format: path, type: string}
    - {type: 'null'}
  datasets:
    description: Brain data, by name.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [format, subjects, trials]
        properties:
          trials: {description: 'A table of `run`, `stimulus` and any label columns.', format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id001 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id001
          format: {default: nifti, const: nifti, type: string}
          betas:
            description: A 4D image with one volume per row of `trials`. Without it, a `file` column lists 3D images.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          mask:
            description: A brain mask on any grid of the data's space. Without it, all finite voxels that vary are used.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          anatomy:
            description: A 3D image in the data's space, for the report to draw under the maps, near the analysed voxels only.
              It needs a brain `mask`, which keeps the face out. By default, data in an MNI `space` get its template.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          space:
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, betas, trials]
        properties:
          betas: {description: 'GIFTI or MGH files with one map per row of `trials`. `{hemi}` stands for L and R, or lh and
              rh.', format: path, type: string}
          trials: {description: 'A table of `run`, `stimulus` and any label columns.', format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id002 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id002
          format: {default: gifti, const: gifti, type: string}
          mesh:
            description: The midthickness or white surface, with `{hemi}`. Searchlights and clusters need it, except in fsaverage5.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          mask:
            description: The vertices to use, in a file on the data's mesh. Without it, all that vary and are no medial wall.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          space:
            description: The mesh that subjects share, such as fsaverage5 or fsLR. Results across subjects need it.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, betas, trials]
        properties:
          betas: {description: A `.dscalar.nii` or `.dtseries.nii` with one map per row of `trials`., format: path, type: string}
          trials: {description: 'A table of `run`, `stimulus` and any label columns.', format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id003 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id003
          format: {default: cifti, const: cifti, type: string}
          mesh:
            description: The midthickness or white surface, with `{hemi}`. Searchlights and clusters need it, except in fsaverage5.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          mask:
            description: The vertices to use, in a file on the data's mesh. Without it, all that vary and are no medial wall.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          space:
            description: The mesh that subjects share, such as fsaverage5 or fsLR. Results across subjects need it.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, root, task]
        properties:
          root: {description: 'The folder of preprocessed runs, as fMRIPrep writes it.', format: path, type: string}
          task:
            description: The `task-` label, or a list of several. The trials have it in their column `task`.
            anyOf:
            - items: &id004 {type: string}
              minItems: 1
              type: array
            - *id004
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id005 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id005
          format: {default: bids, const: bids, type: string}
          raw:
            description: The raw BIDS folder, if the events are there.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          sessions:
            description: The `ses-` labels to use; by default all.
            default: []
            anyOf:
            - items: &id006 {type: string}
              type: array
            - *id006
          space:
            description: The `space-` label, needed if there are several. Naming a template declares it shared. `fsaverage5`,
              `fsaverage`, `fsnative` and `fsLR` choose [the surface](surfaces.md).
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          resolution:
            description: The `res-` label, needed if there are several.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          entities:
            description: 'The labels to use of any other entity, as in `{acq: mb4, run: [1, 2]}`. `none` is a file without
              it.'
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: integer}
              minItems: 1
              type: array
            type: object
          slice_time_ref:
            description: When in the repetition a scan counts as taken, 0.5 after the usual slice-timing correction. By default
              the sidecars say.
            default: null
            anyOf:
            - {maximum: 1, minimum: 0, type: number}
            - {type: 'null'}
          condition: {description: The events column that names the stimulus., default: trial_type, type: string}
          betas:
            description: 'One beta per run and condition, or per event: from one model or [each from its own](inputs.md#single-trials).'
            default: condition
            enum: [condition, trial, lss]
            type: string
          smoothing: {description: 'The full width at half maximum, in millimetres, of a Gaussian that smooths the scans within
              the mask.', default: 0, maximum: 30, minimum: 0, type: number}
          confounds:
            description: 'What to regress out: columns, patterns such as `a_comp_cor_0[0-5]`, or the strategies `motion`,
              `spin_history`, `wm_csf`, `high_pass`, `compcor`, `ica_aroma`, `scrub`, `simple` and `scrubbing`. [`auto`](inputs.md#head-motion)
              is the six motion parameters or, for a subject whose motion differs between conditions, `motion` and `spin_history`.'
            default: [auto]
            anyOf:
            - items: &id007 {type: string}
              type: array
            - *id007
          hrf:
            description: The haemodynamic response.
            default: glover
            enum: [glover, spm]
            type: string
          high_pass: {description: 'The cut-off of the cosine drift model, in Hz. fMRIPrep''s cosines take its place if `confounds`
              has them, unless they are fewer.', default: 0.0078125, minimum: 0, type: number}
          mask:
            description: A brain mask on any grid of the data's space. By default, what all runs' masks share.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          mesh:
            description: On the surface, its midthickness or white mesh, with `{hemi}`. By default the one that fMRIPrep left.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          ignore:
            description: Conditions that are modelled but give no responses, such as button presses.
            default: []
            anyOf:
            - items: &id008 {type: string}
              type: array
            - *id008
          anatomy:
            description: A 3D image in the data's space, for the report to draw under the maps, near the analysed voxels only.
              It needs a brain `mask`, which keeps the face out. By default, data in an MNI `space` get its template.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, path]
        properties:
          path: {description: 'A first-level folder, with `SPM.mat` and its betas.', format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id009 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id009
          format: {default: spm, const: spm, type: string}
          ignore:
            description: Conditions that are modelled but give no responses, such as button presses.
            default: []
            anyOf:
            - items: &id010 {type: string}
              type: array
            - *id010
          mask:
            description: A brain mask on any grid of the data's space. Without it, all finite voxels that vary are used.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          anatomy:
            description: A 3D image in the data's space, for the report to draw under the maps, near the analysed voxels only.
              It needs a brain `mask`, which keeps the face out. By default, data in an MNI `space` get its template.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          space:
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, path]
        properties:
          path: {description: 'The first-level folders, with `{run}` where their names differ, as in `sub-{subject}/run-{run}.feat`.',
            format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id011 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id011
          format: {default: feat, const: feat, type: string}
          space:
            description: Where [the runs are brought together](inputs.md#feat). By default in the first run's space, with
              `highres` in the anatomy's, and with a template's name, such as MNI152, in the standard space, which subjects
              share.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          mask:
            description: A brain mask on any grid of that space. By default, the voxels that FEAT estimated in every run.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          ignore:
            description: Conditions that are modelled but give no responses, such as button presses.
            default: []
            anyOf:
            - items: &id012 {type: string}
              type: array
            - *id012
          anatomy:
            description: A 3D image in the data's space, for the report to draw under the maps, near the analysed voxels only.
              It needs a brain `mask`, which keeps the face out. By default, data in an MNI `space` get its template.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, path, trials, reference]
        properties:
          path: {description: A `.mat` or `.hdf5` file such as `TYPED_FITHRF_GLMDENOISE_RR.mat`., format: path, type: string}
          trials: {description: 'A table of `run`, `stimulus` and any label columns, with a row for each event in the order
              of time.', format: path, type: string}
          reference: {description: 'An image on the grid of the data that GLMsingle was given, such as one of those runs.',
            format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id013 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id013
          format: {default: glmsingle, const: glmsingle, type: string}
          mask:
            description: A brain mask on any grid of the data's space. Without it, all finite voxels that vary are used.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          anatomy:
            description: A 3D image in the data's space, for the report to draw under the maps, near the analysed voxels only.
              It needs a brain `mask`, which keeps the face out. By default, data in an MNI `space` get its template.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          space:
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, path]
        properties:
          path: {description: 'A `.mat` file in the layout of Mitchell et al., version 5 or 7.3.', format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id014 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id014
          format: {default: mitchell, const: mitchell, type: string}
          affine:
            description: From voxels, counted from 0, to MNI millimetres. Without it, coordinates are not atlas coordinates.
            default: null
            anyOf:
            - items:
                items: {type: number}
                maxItems: 4
                minItems: 4
                type: array
              maxItems: 4
              minItems: 4
              type: array
            - {type: 'null'}
          space:
            description: The space that subjects share. Results across subjects need it.
            default: Mitchell2008
            anyOf:
            - {type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, betas, trials]
        properties:
          betas: {description: 'Trials by features, as `.npy`, `.npz`, `.mat`, `.h5` or a table.', format: path, type: string}
          trials: {description: 'A table of `run`, `stimulus` and any label columns.', format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id015 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id015
          format: {default: array, const: array, type: string}
          variable:
            description: The array's name, in a file that holds several.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          labels:
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          space:
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
      - type: object
        additionalProperties: false
        required: [format, subjects, regions, path]
        properties:
          regions:
            description: Names that replace `{region}` in the path.
            anyOf:
            - items: &id016 {type: string}
              minItems: 1
              type: array
            - *id016
          path: {description: The file of each subject's and region's RDM; one file may hold them all., format: path, type: string}
          subjects:
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
            anyOf:
            - items: &id017 {pattern: '^\w[\w.+-]*$', type: string}
              minItems: 1
              type: array
            - *id017
          format: {default: rdm, const: rdm, type: string}
          names:
            description: A file of stimulus names, one a line, for matrices that have none.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          rdm:
            description: 'Which of a file''s RDMs to average: a pattern for their names, with `{subject}` and `{region}`.
              By default, those whose names hold the subject and region that the path does not.'
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          participants:
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          simulated: {description: Labels every result from these data as simulated., default: false, type: boolean}
    type: object
  models:
    description: Models of vision, by name. A list in place of one value is a sweep.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: hmax, const: hmax, type: string}
          layer:
            description: The layer that gives the features. C1 needs no dictionary.
            default: c2
            anyOf:
            - &id018
              enum: [c2, c1]
              type: string
            - type: array
              items: *id018
          prototypes:
            description: The number of S2 prototypes.
            default: 4000
            anyOf:
            - &id019 {maximum: 100000, minimum: 4, type: integer}
            - type: array
              items: *id019
          prototype_sizes:
            description: Their sides, in C1 units.
            default: [4, 8, 12, 16]
            anyOf:
            - &id021
              items: &id020 {minimum: 1, type: integer}
              minItems: 1
              type: array
            - *id020
            - type: array
              items: *id021
          sparse:
            description: Prototypes keep only their strongest orientation at each place.
            default: false
            anyOf:
            - &id022 {type: boolean}
            - type: array
              items: *id022
          inhibition:
            description: Lateral inhibition in S1 and C1; Mutch and Lowe use 0.5.
            default: 0.0
            anyOf:
            - &id023 {maximum: 1, minimum: 0, type: number}
            - type: array
              items: *id023
          size:
            description: The image's short side at the first scale, in pixels.
            default: 140
            anyOf:
            - &id024 {maximum: 1024, minimum: 32, type: integer}
            - type: array
              items: *id024
          scales:
            description: Levels of the pyramid, four to an octave.
            default: 10
            anyOf:
            - &id025 {maximum: 20, minimum: 2, type: integer}
            - type: array
              items: *id025
          orientations:
            description: Gabor orientations.
            default: 4
            anyOf:
            - &id026 {maximum: 16, minimum: 2, type: integer}
            - type: array
              items: *id026
          dictionary_images:
            description: A folder of photographs, none of them a stimulus, to learn the dictionary from. A study needs it.
            default: null
            anyOf:
            - &id027
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id027
          dictionary_seed:
            description: Another value draws another dictionary.
            default: 0
            anyOf:
            - &id028 {minimum: 0, type: integer}
            - type: array
              items: *id028
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id029
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id029
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: bow, const: bow, type: string}
          words:
            description: The size of the dictionary.
            default: 4000
            anyOf:
            - &id030 {maximum: 100000, minimum: 8, type: integer}
            - type: array
              items: *id030
          size:
            description: Images are resized to this short side, in pixels.
            default: 256
            anyOf:
            - &id031 {maximum: 1024, minimum: 32, type: integer}
            - type: array
              items: *id031
          step:
            description: Pixels between descriptors.
            default: 2
            anyOf:
            - &id032 {minimum: 1, type: integer}
            - type: array
              items: *id032
          sizes:
            description: The scales, as pixels per SIFT bin; a patch is four bins wide.
            default: [4, 6, 8, 10]
            anyOf:
            - &id034
              items: &id033 {minimum: 2, type: integer}
              minItems: 1
              type: array
            - *id033
            - type: array
              items: *id034
          sift:
            description: Whose SIFT code computes the descriptors.
            default: voxlens
            anyOf:
            - &id035
              enum: [voxlens, opencv]
              type: string
            - type: array
              items: *id035
          assignment:
            description: A descriptor counts for its nearest word, or its nearest five.
            default: hard
            anyOf:
            - &id036
              enum: [hard, soft]
              type: string
            - type: array
              items: *id036
          softness:
            description: The width of soft assignment's kernel, as a share of the dictionary's mean squared error.
            default: 0.25
            anyOf:
            - &id037 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id037
          pyramid:
            description: Levels of a spatial pyramid; 2 adds 2 × 2 and 4 × 4 cells.
            default: 0
            anyOf:
            - &id038 {maximum: 3, minimum: 0, type: integer}
            - type: array
              items: *id038
          dictionary_images:
            description: A folder of photographs, none of them a stimulus, to learn the dictionary from. A study needs it.
            default: null
            anyOf:
            - &id039
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id039
          dictionary_seed:
            description: Another value draws another dictionary.
            default: 0
            anyOf:
            - &id040 {minimum: 0, type: integer}
            - type: array
              items: *id040
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id041
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id041
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: pixels, const: pixels, type: string}
          size:
            description: Images are resized to this square.
            default: 64
            anyOf:
            - &id042 {maximum: 1024, minimum: 2, type: integer}
            - type: array
              items: *id042
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id043
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id043
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: gabor, const: gabor, type: string}
          grid:
            description: Pooling cells a side, of 16 pixels each.
            default: 8
            anyOf:
            - &id044 {maximum: 32, minimum: 2, type: integer}
            - type: array
              items: *id044
          scales:
            description: Octaves, from a wavelength of 4 pixels.
            default: 4
            anyOf:
            - &id045 {maximum: 5, minimum: 1, type: integer}
            - type: array
              items: *id045
          orientations:
            description: Gabor orientations.
            default: 8
            anyOf:
            - &id046 {maximum: 16, minimum: 2, type: integer}
            - type: array
              items: *id046
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id047
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id047
      - type: object
        additionalProperties: false
        required: [kind, name, layer]
        properties:
          name:
            description: A timm network, such as `resnet18.a1_in1k`.
            anyOf:
            - &id048 {pattern: '^(timm/)?[\w.-]+$', type: string}
            - type: array
              items: *id048
          layer:
            description: Any of its modules, such as `layer3` or `blocks.5`.
            anyOf:
            - &id049 {type: string}
            - type: array
              items: *id049
          kind: {default: network, const: network, type: string}
          weights:
            description: A safetensors file. Without it, the published weights are downloaded from huggingface.co.
            default: null
            anyOf:
            - &id050
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id050
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id051
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id051
      - type: object
        additionalProperties: false
        required: [kind, path]
        properties:
          path:
            description: Numbers for each stimulus.
            anyOf:
            - &id052 {format: path, type: string}
            - type: array
              items: *id052
          kind: {default: features, const: features, type: string}
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id053
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id053
          names:
            description: A file of stimulus names, one a line, for matrices that have none.
            default: null
            anyOf:
            - &id054
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id054
      - type: object
        additionalProperties: false
        required: [kind, path]
        properties:
          path:
            description: An RDM with its stimulus names.
            anyOf:
            - &id055 {format: path, type: string}
            - type: array
              items: *id055
          kind: {default: rdm, const: rdm, type: string}
          rdm:
            description: The name or number of the RDM, in a file of several. All that a pattern with `*` fits are averaged.
            default: null
            anyOf:
            - &id056
              anyOf:
              - {type: string}
              - {type: integer}
              - {type: 'null'}
            - type: array
              items: *id056
          names:
            description: A file of stimulus names, one a line, for matrices that have none.
            default: null
            anyOf:
            - &id057
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id057
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: category, const: category, type: string}
          column:
            description: The column whose equal values are at distance 0 and others at 1.
            default: category
            anyOf:
            - &id058 {type: string}
            - type: array
              items: *id058
          path:
            description: A table with `stimulus` and that column, in place of the trials.
            default: null
            anyOf:
            - &id059
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id059
          groups:
            description: 'The stimuli of each category, in place of a column: `{animate: [face, cat], …}`.'
            default: {}
            anyOf:
            - &id060
              additionalProperties:
                items: {type: string}
                minItems: 1
                type: array
              type: object
            - type: array
              items: *id060
    type: object
  contrasts:
    description: Differences between regions, decoders, analyses or groups of people, by name.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [analysis]
        properties:
          analysis:
            description: The analysis whose regions' scores are compared, or two to compare within people.
            anyOf:
            - items: &id061 {type: string}
              maxItems: 2
              minItems: 1
              type: array
            - *id061
          regions:
            description: Compares each two of these regions within people.
            default: []
            anyOf:
            - items: &id062 {type: string}
              type: array
            - *id062
          decoders:
            description: Compares each two of these decoders within people.
            default: []
            anyOf:
            - items: &id063 {type: string}
              type: array
            - *id063
          between:
            description: A column of the dataset's `participants`. Compares its groups, in the scores or in one of those differences.
            default: null
            anyOf:
            - {type: string}
            - {type: 'null'}
          groups:
            description: Two of that column's values, needed if it has more. The contrast is the first minus the second, by
              default in the order of the alphabet.
            default: []
            anyOf:
            - items: &id064
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              type: array
            - *id064
    type: object
  decoders:
    description: Decoders, by name. A list in place of one value is a sweep.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: auto, const: auto, type: string}
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: auto
            anyOf:
            - &id065
              enum: [auto, true, false]
            - type: array
              items: *id065
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id066 {minimum: 0, type: integer}
            - type: array
              items: *id066
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: correlation, const: correlation, type: string}
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: auto
            anyOf:
            - &id067
              enum: [auto, true, false]
            - type: array
              items: *id067
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id068 {minimum: 0, type: integer}
            - type: array
              items: *id068
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: ridge, const: ridge, type: string}
          penalty:
            description: 'The penalty per voxel: scikit-learn''s `alpha` is this times the number of voxels.'
            default: 0.3
            anyOf:
            - &id069 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id069
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: none
            anyOf:
            - &id070
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id070
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: auto
            anyOf:
            - &id071
              enum: [auto, true, false]
            - type: array
              items: *id071
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id072
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id072
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id073 {type: boolean}
            - type: array
              items: *id073
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id074 {minimum: 2, type: integer}
            - type: array
              items: *id074
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id075
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id075
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id076 {minimum: 0, type: integer}
            - type: array
              items: *id076
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: svm, const: svm, type: string}
          c:
            description: The inverse of the penalty, scikit-learn's `C`.
            default: 1.0
            anyOf:
            - &id077 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id077
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: anova
            anyOf:
            - &id078
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id078
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id079
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id079
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id080 {type: boolean}
            - type: array
              items: *id080
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id081 {minimum: 2, type: integer}
            - type: array
              items: *id081
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id082
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id082
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id083 {minimum: 0, type: integer}
            - type: array
              items: *id083
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id084
              enum: [auto, true, false]
            - type: array
              items: *id084
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: lda, const: lda, type: string}
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: anova
            anyOf:
            - &id085
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id085
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id086
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id086
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id087 {type: boolean}
            - type: array
              items: *id087
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id088 {minimum: 2, type: integer}
            - type: array
              items: *id088
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id089
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id089
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id090 {minimum: 0, type: integer}
            - type: array
              items: *id090
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id091
              enum: [auto, true, false]
            - type: array
              items: *id091
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: logistic, const: logistic, type: string}
          c:
            description: The inverse of the penalty, scikit-learn's `C`.
            default: 1.0
            anyOf:
            - &id092 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id092
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: anova
            anyOf:
            - &id093
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id093
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id094
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id094
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id095 {type: boolean}
            - type: array
              items: *id095
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id096 {minimum: 2, type: integer}
            - type: array
              items: *id096
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id097
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id097
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id098 {minimum: 0, type: integer}
            - type: array
              items: *id098
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id099
              enum: [auto, true, false]
            - type: array
              items: *id099
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {default: cnn, const: cnn, type: string}
          preset:
            description: Which defaults the other options take.
            default: paper
            anyOf:
            - &id100
              enum: [paper, deep, compact, shallow]
              type: string
            - type: array
              items: *id100
          dimensions:
            description: 2 sees the mean along z, and 3 the volume.
            default: 2
            anyOf:
            - &id101
              enum: [2, 3]
              type: integer
            - type: array
              items: *id101
          filters:
            description: Kernels in each unit of convolution, pooling and dropout.
            default: [32, 64, 128]
            anyOf:
            - &id103
              items: &id102 {minimum: 1, type: integer}
              minItems: 1
              type: array
            - *id102
            - type: array
              items: *id103
          kernels:
            description: The kernels' side in each unit.
            default: [3, 3, 3]
            anyOf:
            - &id105
              items: &id104 {minimum: 1, type: integer}
              minItems: 1
              type: array
            - *id104
            - type: array
              items: *id105
          convolutions:
            description: Convolutions in each unit.
            default: [1, 1, 1]
            anyOf:
            - &id107
              items: &id106 {minimum: 1, type: integer}
              minItems: 1
              type: array
            - *id106
            - type: array
              items: *id107
          pool:
            description: The side of each unit's max pooling; 1 keeps every voxel.
            default: 2
            anyOf:
            - &id108 {minimum: 1, type: integer}
            - type: array
              items: *id108
          dense:
            description: Units of the dense layer. With 0, the classes are read straight from the last unit.
            default: 625
            anyOf:
            - &id109 {minimum: 0, type: integer}
            - type: array
              items: *id109
          leak:
            description: The leaky ReLU's slope below zero.
            default: 0.1
            anyOf:
            - &id110 {maximum: 1, minimum: 0, type: number}
            - type: array
              items: *id110
          dropout:
            description: 'After each unit: the paper''s α.'
            default: 0.25
            anyOf:
            - &id111 {exclusiveMaximum: 1, minimum: 0, type: number}
            - type: array
              items: *id111
          dense_dropout:
            description: 'After the dense layer: β.'
            default: 0.5
            anyOf:
            - &id112 {exclusiveMaximum: 1, minimum: 0, type: number}
            - type: array
              items: *id112
          rho:
            description: 'RMSprop''s decay: ρ.'
            default: 0.85
            anyOf:
            - &id113 {exclusiveMaximum: 1, minimum: 0, type: number}
            - type: array
              items: *id113
          learning_rate:
            description: RMSprop's step size.
            default: 0.001
            anyOf:
            - &id114 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id114
          loss:
            description: The cross-entropy of the softmax outputs.
            default: categorical
            anyOf:
            - &id115
              enum: [categorical, binary]
              type: string
            - type: array
              items: *id115
          batch:
            description: Trials per step.
            default: 128
            anyOf:
            - &id116 {minimum: 1, type: integer}
            - type: array
              items: *id116
          steps:
            description: Training steps.
            default: 1500
            anyOf:
            - &id117 {minimum: 1, type: integer}
            - type: array
              items: *id117
          patience:
            description: Stops after this many steps without a lower loss on an inner fold; 0 never stops early.
            default: 0
            anyOf:
            - &id118 {minimum: 0, type: integer}
            - type: array
              items: *id118
          noise:
            description: The standard deviation of noise added to the input in training.
            default: 0.0
            anyOf:
            - &id119 {minimum: 0, type: number}
            - type: array
              items: *id119
          initialisations:
            description: Trainings per fold; their accuracies are averaged.
            default: 1
            anyOf:
            - &id120 {minimum: 1, type: integer}
            - type: array
              items: *id120
          snapshots:
            description: Averages accuracy over this many final models, 25 steps apart. Not with `patience`.
            default: 1
            anyOf:
            - &id121 {minimum: 1, type: integer}
            - type: array
              items: *id121
          precision:
            description: bfloat16 is faster only on hardware that has it.
            default: float32
            anyOf:
            - &id122
              enum: [float32, bfloat16]
              type: string
            - type: array
              items: *id122
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id123 {minimum: 0, type: integer}
            - type: array
              items: *id123
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id124
              enum: [auto, true, false]
            - type: array
              items: *id124
    type: object
  decoding:
    description: Decoding analyses, by name.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [dataset]
        properties:
          dataset: {description: The name of a dataset., type: string}
          decoders:
            description: Names of decoders, or kinds with their defaults. The others are compared with the first.
            default: [auto]
            anyOf:
            - items: &id125 {type: string}
              minItems: 1
              type: array
            - *id125
          searchlight: {description: Maps the accuracy around every voxel. The whole mask is decoded only without a searchlight
              or regions., default: false, type: boolean}
          splits:
            description: By default `runs` and, where every class has several stimuli and nothing is cross-decoded, `stimuli`.
              The `given` splits stand for a scikit-learn splitter in Python.
            default: []
            anyOf:
            - items: &id126
                enum: [runs, stimuli, pooled, subjects, paper, paper-pooled, given, given-pooled]
                type: string
              type: array
            - *id126
          repeats: {description: Random test sets of the `paper` and `paper-pooled` splits., default: 10, minimum: 1, type: integer}
          permutations: {description: For p-values; 0 gives none., default: 200, maximum: 100000, minimum: 0, type: integer}
          alpha: {description: The level at which the report and the table of clusters call a result significant., default: 0.05,
            exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
          save: {description: 'Also trains on all of each subject''s trials, and saves the decoder and its map.', default: false,
            type: boolean}
          features:
            description: Features of the stimuli, for Mitchell's leave-two-words-out test.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          subjects:
            description: Some of its subjects; by default all.
            default: []
            anyOf:
            - items: &id127 {pattern: '^\w[\w.+-]*$', type: string}
              type: array
            - *id127
          regions:
            description: 'Masks by name, as in `{VT: "sub-{subject}_VT.nii.gz"}`. They may overlap.'
            default: {}
            additionalProperties: {format: path, type: string}
            type: object
          atlas:
            description: An image of region numbers in the data's space. It may contain `{subject}` and, on the surface, `{hemi}`.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          atlas_labels:
            description: A table of regions' `index` and `name`, or the one that the atlas ships with. An `.annot`, `.label.gii`
              or `.dlabel.nii` atlas needs none.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          atlas_map: {description: 'Which map of a surface atlas to use, if it holds several.', default: 1, minimum: 1, type: integer}
          atlas_hemispheres:
            description: Whether a name that a surface atlas has in both hemispheres is one region, or two that end in `_L`
              and `_R`.
            default: joined
            enum: [joined, separate]
            type: string
          target: {description: The trials column to predict. Trials with no value are left out., default: category, type: string}
          predict:
            description: Whether to classify or to regress. `auto` [goes by the column](decoding.md#numeric-targets).
            default: auto
            enum: [auto, classes, numbers]
            type: string
          classes:
            description: Some of the target's values; by default all.
            default: []
            anyOf:
            - items: &id128 {type: string}
              type: array
            - *id128
          only:
            description: 'Keeps the trials with these values, as in `{session: [a, b]}`.'
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          train:
            description: 'For cross-decoding, the trials of one side, as in `{task: seen}`.'
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          test:
            description: Those of the other side. Both directions are reported.
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          width:
            description: The searchlight's cube, in voxels a side.
            default: 3
            enum: [3, 5, 7, 9]
            type: integer
          radius:
            description: Makes the searchlight a sphere of this many millimetres. On the surface it is a disc, by default
              of 8.
            default: null
            anyOf:
            - {exclusiveMinimum: 0, maximum: 30, type: number}
            - {type: 'null'}
          correction:
            description: The family-wise correction in `_pfwe` maps.
            default: max
            enum: [max, cluster, tfce]
            type: string
          cluster_threshold: {description: The `cluster` correction joins voxels whose statistic passes this one-sided tail.,
            default: 0.01, exclusiveMinimum: 0, maximum: 0.5, type: number}
    type: object
  rsa:
    description: Model comparisons, by name.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [dataset, models]
        properties:
          models:
            description: Names of the models to compare.
            anyOf:
            - items: &id129 {type: string}
              minItems: 1
              type: array
            - *id129
          dataset: {description: The name of a dataset., type: string}
          images:
            description: The folder of stimuli, for image models. A file's name without its suffix is its stimulus.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          only:
            description: 'Keeps the trials with these values, as in `{session: [a, b]}`.'
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          searchlight:
            description: Maps every voxel; `auto` does unless the data have no geometry. Without it or regions, the whole
              mask is one.
            default: auto
            enum: [auto, true, false]
          similarity:
            description: The measures by which regions' RDMs are compared with the models', each with its ceiling and tests.
            default: [pearson]
            anyOf:
            - items: &id130
                enum: [pearson, spearman, kendall, whitened, whitened_cosine]
                type: string
              minItems: 1
              type: array
            - *id130
          subjects:
            description: Some of its subjects; by default all.
            default: []
            anyOf:
            - items: &id131 {pattern: '^\w[\w.+-]*$', type: string}
              type: array
            - *id131
          regions:
            description: 'Masks by name, as in `{VT: "sub-{subject}_VT.nii.gz"}`. They may overlap.'
            default: {}
            additionalProperties: {format: path, type: string}
            type: object
          atlas:
            description: An image of region numbers in the data's space. It may contain `{subject}` and, on the surface, `{hemi}`.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          atlas_labels:
            description: A table of regions' `index` and `name`, or the one that the atlas ships with. An `.annot`, `.label.gii`
              or `.dlabel.nii` atlas needs none.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          atlas_map: {description: 'Which map of a surface atlas to use, if it holds several.', default: 1, minimum: 1, type: integer}
          atlas_hemispheres:
            description: Whether a name that a surface atlas has in both hemispheres is one region, or two that end in `_L`
              and `_R`.
            default: joined
            enum: [joined, separate]
            type: string
          noise_ceiling: {description: Writes noise-ceiling maps., default: true, type: boolean}
          exclude:
            description: Stimuli to leave out.
            default: []
            anyOf:
            - items: &id132 {type: string}
              type: array
            - *id132
          distance:
            description: Between brain patterns. `auto` is `crossrun` for a subject who has every stimulus in two runs or
              more; otherwise, and under `dbrda`, it is `correlation`.
            default: auto
            enum: [auto, crossrun, correlation, euclidean, crossnobis]
            type: string
          regression:
            description: Regresses the dissimilarities or their ranks.
            default: pearson
            enum: [pearson, rank]
            type: string
          min_voxels: {description: A searchlight or region with fewer voxels is NaN., default: 3, minimum: 1, type: integer}
          method:
            description: Regression on RDMs, or distance-based redundancy analysis.
            default: rdm
            enum: [rdm, dbrda]
            type: string
          coordinates:
            description: Principal coordinates per model under `dbrda`. By default those with 80% of its variance, at most
              n / 5.
            default: null
            anyOf:
            - {minimum: 1, type: integer}
            - {type: 'null'}
          width:
            description: The searchlight's cube, in voxels a side.
            default: 3
            enum: [3, 5, 7, 9]
            type: integer
          radius:
            description: Makes the searchlight a sphere of this many millimetres. On the surface it is a disc, by default
              of 8.
            default: null
            anyOf:
            - {exclusiveMinimum: 0, maximum: 30, type: number}
            - {type: 'null'}
          significance:
            description: Which p-values the tables and figures use.
            default: corrected
            enum: [corrected, uncorrected]
            type: string
          alpha: {description: Their level., default: 0.05, exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
          min_cluster: {description: Tables and figures leave out smaller clusters. This corrects nothing., default: 1, minimum: 1,
            type: integer}
          draws: {description: 'Null draws, the data among them; 0 gives effect sizes only.', default: 1000, maximum: 100000,
            minimum: 0, type: integer}
          correction:
            description: The family-wise correction in `_pfwe` maps.
            default: max
            enum: [max, cluster, tfce]
            type: string
          cluster_threshold: {description: The `cluster` correction joins voxels whose statistic passes this one-sided tail.,
            default: 0.01, exclusiveMinimum: 0, maximum: 0.5, type: number}
    type: object
  encoding:
    description: Encoding analyses, by name.
    default: {}
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [dataset, models]
        properties:
          models:
            description: Names of models that have features. A sweep's points all join this one analysis.
            anyOf:
            - items: &id133 {type: string}
              minItems: 1
              type: array
            - *id133
          dataset: {description: The name of a dataset., type: string}
          images:
            description: The folder of stimuli, for image models. A file's name without its suffix is its stimulus.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          save: {description: 'Also fits all models together to all of each subject''s stimuli, and saves them for `voxlens
              apply`.', default: false, type: boolean}
          subjects:
            description: Some of its subjects; by default all.
            default: []
            anyOf:
            - items: &id134 {pattern: '^\w[\w.+-]*$', type: string}
              type: array
            - *id134
          regions:
            description: 'Masks by name, as in `{VT: "sub-{subject}_VT.nii.gz"}`. They may overlap.'
            default: {}
            additionalProperties: {format: path, type: string}
            type: object
          atlas:
            description: An image of region numbers in the data's space. It may contain `{subject}` and, on the surface, `{hemi}`.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          atlas_labels:
            description: A table of regions' `index` and `name`, or the one that the atlas ships with. An `.annot`, `.label.gii`
              or `.dlabel.nii` atlas needs none.
            default: null
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
          atlas_map: {description: 'Which map of a surface atlas to use, if it holds several.', default: 1, minimum: 1, type: integer}
          atlas_hemispheres:
            description: Whether a name that a surface atlas has in both hemispheres is one region, or two that end in `_L`
              and `_R`.
            default: joined
            enum: [joined, separate]
            type: string
          exclude:
            description: Stimuli to leave out.
            default: []
            anyOf:
            - items: &id135 {type: string}
              type: array
            - *id135
          only:
            description: 'Keeps the trials with these values, as in `{session: [a, b]}`.'
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          test:
            description: 'A fixed test set in place of folds, as in `{set: shared}`. No trial of its stimuli is trained on.'
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          train:
            description: With `test`, the trials to train on; by default all others.
            default: {}
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            type: object
          folds:
            description: Outer folds. By default 10, and 5 above 500 stimuli.
            default: null
            anyOf:
            - {maximum: 100, minimum: 2, type: integer}
            - {type: 'null'}
          standardise: {description: Gives every feature unit variance in the training stimuli. Otherwise a model's features
              keep their ratios., default: true, type: boolean}
          mixtures: {description: Ratios of two models' penalties that each voxel chooses among. Each further model adds as
              many., default: 9, maximum: 200, minimum: 1, type: integer}
          penalties:
            description: A fixed penalty for every model, by name, in place of each voxel's own. It is the ratio of noise
              to signal.
            default: {}
            additionalProperties: {exclusiveMinimum: 0, type: number}
            type: object
          significance:
            description: Which p-values the tables and figures use.
            default: corrected
            enum: [corrected, uncorrected]
            type: string
          alpha: {description: Their level., default: 0.05, exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
          min_cluster: {description: Tables and figures leave out smaller clusters. This corrects nothing., default: 1, minimum: 1,
            type: integer}
          draws: {description: 'Null draws, the data among them; 0 gives effect sizes only.', default: 1000, maximum: 100000,
            minimum: 0, type: integer}
          correction:
            description: The family-wise correction in `_pfwe` maps.
            default: max
            enum: [max, cluster, tfce]
            type: string
          cluster_threshold: {description: The `cluster` correction joins voxels whose statistic passes this one-sided tail.,
            default: 0.01, exclusiveMinimum: 0, maximum: 0.5, type: number}
    type: object
