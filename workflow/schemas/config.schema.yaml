# Generated from the option classes by docs/config_reference.py.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: []
properties:
  seed: {default: 0, minimum: 0, type: integer, description: Every random draw derives from this and its job's names.}
  output: {default: results, format: path, type: string, description: The folder for all results.}
  max_steps:
    anyOf:
    - {minimum: 1, type: integer}
    - {type: 'null'}
    default: null
    description: Cuts every network's training short, for a trial run. Results are labelled so.
  gpu:
    default: auto
    enum: [auto, true, false]
    description: Whether networks use a GPU. `auto` asks SLURM or, without it, this machine.
  published:
    anyOf:
    - {format: path, type: string}
    - {type: 'null'}
    default: null
    description: A table of published scores to print beside ours, or `nathawani` for that paper's.
  demo:
    anyOf:
    - {format: path, type: string}
    - {type: 'null'}
    default: null
    description: Simulates the demo's files into this folder.
  datasets:
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [format, subjects, trials]
        properties:
          trials: {format: path, type: string, description: 'A table of `run`, `stimulus` and any label columns.'}
          subjects:
            items: {pattern: '^\w[\w.+-]*$', type: string}
            minItems: 1
            type: array
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
          format: {const: nifti, default: nifti, type: string}
          betas:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A 4D image with one volume per row of `trials`. Without it, a `file` column lists 3D images.
          mask:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A brain mask on any grid of the data's space. Without it, all finite voxels that vary are used.
          labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
          space:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
          participants:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
          simulated: {default: false, type: boolean, description: Labels every result from these data as simulated.}
      - type: object
        additionalProperties: false
        required: [format, subjects, root, task]
        properties:
          root: {format: path, type: string, description: 'The folder of preprocessed runs, as fMRIPrep writes it.'}
          task: {type: string, description: The `task-` label.}
          subjects:
            items: {pattern: '^\w[\w.+-]*$', type: string}
            minItems: 1
            type: array
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
          format: {const: bids, default: bids, type: string}
          raw:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: The raw BIDS folder, if the events are there.
          sessions:
            default: []
            items: {type: string}
            type: array
            description: The `ses-` labels to use; by default all.
          space:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: The `space-` label, needed if there are several. Naming a template declares it shared.
          resolution:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: The `res-` label, needed if there are several.
          entities:
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: integer}
              minItems: 1
              type: array
            default: {}
            type: object
            description: 'The labels to use of any other entity, as in `{acq: mb4, run: [1, 2]}`. `none` is a file without
              it.'
          slice_time_ref:
            anyOf:
            - {maximum: 1, minimum: 0, type: number}
            - {type: 'null'}
            default: null
            description: When in the repetition a scan counts as taken, 0.5 after the usual slice-timing correction. By default
              the sidecars say.
          condition: {default: trial_type, type: string, description: The events column that names the stimulus.}
          betas:
            default: condition
            enum: [condition, trial]
            type: string
            description: One beta per run and condition, or one per event.
          confounds:
            default: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z]
            items: {type: string}
            type: array
            description: 'What to regress out: columns, patterns such as `a_comp_cor_0[0-5]`, or the strategies `motion`,
              `wm_csf`, `high_pass`, `compcor`, `ica_aroma`, `scrub`, `simple` and `scrubbing`.'
          hrf:
            default: glover
            enum: [glover, spm]
            type: string
            description: The haemodynamic response.
          high_pass: {default: 0.0078125, minimum: 0, type: number, description: 'The cut-off of the cosine drift model, in
              Hz.'}
          mask:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A brain mask on any grid of the data's space. By default, what all runs' masks share.
          ignore:
            default: []
            items: {type: string}
            type: array
            description: Conditions that are modelled but give no responses, such as button presses.
          labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
          participants:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
          simulated: {default: false, type: boolean, description: Labels every result from these data as simulated.}
      - type: object
        additionalProperties: false
        required: [format, subjects, path]
        properties:
          path: {format: path, type: string, description: 'A first-level folder, with `SPM.mat` and its betas.'}
          subjects:
            items: {pattern: '^\w[\w.+-]*$', type: string}
            minItems: 1
            type: array
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
          format: {const: spm, default: spm, type: string}
          ignore:
            default: []
            items: {type: string}
            type: array
            description: Conditions that are modelled but give no responses, such as button presses.
          mask:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A brain mask on any grid of the data's space. Without it, all finite voxels that vary are used.
          labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
          space:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
          participants:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
          simulated: {default: false, type: boolean, description: Labels every result from these data as simulated.}
      - type: object
        additionalProperties: false
        required: [format, subjects, path]
        properties:
          path: {format: path, type: string, description: 'A `.mat` file in the layout of Mitchell et al., version 5 or 7.3.'}
          subjects:
            items: {pattern: '^\w[\w.+-]*$', type: string}
            minItems: 1
            type: array
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
          format: {const: mitchell, default: mitchell, type: string}
          affine:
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
            default: null
            description: From voxels, counted from 0, to MNI millimetres. Without it, coordinates are not atlas coordinates.
          space:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: Mitchell2008
            description: The space that subjects share. Results across subjects need it.
          labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
          participants:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
          simulated: {default: false, type: boolean, description: Labels every result from these data as simulated.}
      - type: object
        additionalProperties: false
        required: [format, subjects, betas, trials]
        properties:
          betas: {format: path, type: string, description: 'Trials by features, as `.npy`, `.npz`, `.mat`, `.h5` or a table.'}
          trials: {format: path, type: string, description: 'A table of `run`, `stimulus` and any label columns.'}
          subjects:
            items: {pattern: '^\w[\w.+-]*$', type: string}
            minItems: 1
            type: array
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
          format: {const: array, default: array, type: string}
          variable:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: The array's name, in a file that holds several.
          labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with one row per `stimulus`, whose other columns are added to the trials.
          space:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: The space that subjects share, such as MNI152NLin2009cAsym. Results across subjects need it.
          participants:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
          simulated: {default: false, type: boolean, description: Labels every result from these data as simulated.}
      - type: object
        additionalProperties: false
        required: [format, subjects, regions, path]
        properties:
          regions:
            items: {type: string}
            minItems: 1
            type: array
            description: Names that replace `{region}` in the path.
          path: {format: path, type: string, description: The file of each subject's and region's RDM; one file may hold them
              all.}
          subjects:
            items: {pattern: '^\w[\w.+-]*$', type: string}
            minItems: 1
            type: array
            description: Names that replace `{subject}` in paths, or `all` to find them there. Put numbers in quotes.
          format: {const: rdm, default: rdm, type: string}
          names:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A file of stimulus names, one a line, for matrices that have none.
          rdm:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: 'Which of a file''s RDMs to average: a pattern for their names, with `{subject}` and `{region}`.
              By default, those whose names hold the subject and region that the path does not.'
          participants:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table with a row for each `participant_id`, whose columns a contrast may use.
          simulated: {default: false, type: boolean, description: Labels every result from these data as simulated.}
    default: {}
    type: object
    description: Brain data, by name.
  models:
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: hmax, default: hmax, type: string}
          layer:
            description: The layer that gives the features. C1 needs no dictionary.
            default: c2
            anyOf:
            - &id001
              enum: [c2, c1]
              type: string
            - type: array
              items: *id001
          prototypes:
            description: The number of S2 prototypes.
            default: 4000
            anyOf:
            - &id002 {maximum: 100000, minimum: 4, type: integer}
            - type: array
              items: *id002
          prototype_sizes:
            description: Their sides, in C1 units.
            default: [4, 8, 12, 16]
            anyOf:
            - &id003
              items: {minimum: 1, type: integer}
              minItems: 1
              type: array
            - type: array
              items: *id003
          sparse:
            description: Prototypes keep only their strongest orientation at each place.
            default: false
            anyOf:
            - &id004 {type: boolean}
            - type: array
              items: *id004
          inhibition:
            description: Lateral inhibition in S1 and C1; Mutch and Lowe use 0.5.
            default: 0.0
            anyOf:
            - &id005 {maximum: 1, minimum: 0, type: number}
            - type: array
              items: *id005
          size:
            description: The image's short side at the first scale, in pixels.
            default: 140
            anyOf:
            - &id006 {maximum: 1024, minimum: 32, type: integer}
            - type: array
              items: *id006
          scales:
            description: Levels of the pyramid, four to an octave.
            default: 10
            anyOf:
            - &id007 {maximum: 20, minimum: 2, type: integer}
            - type: array
              items: *id007
          orientations:
            description: Gabor orientations.
            default: 4
            anyOf:
            - &id008 {maximum: 16, minimum: 2, type: integer}
            - type: array
              items: *id008
          dictionary_images:
            description: A folder of photographs, none of them a stimulus, to learn the dictionary from. A study needs it.
            default: null
            anyOf:
            - &id009
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id009
          dictionary_seed:
            description: Another value draws another dictionary.
            default: 0
            anyOf:
            - &id010 {minimum: 0, type: integer}
            - type: array
              items: *id010
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id011
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id011
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: bow, default: bow, type: string}
          words:
            description: The size of the dictionary.
            default: 4000
            anyOf:
            - &id012 {maximum: 100000, minimum: 8, type: integer}
            - type: array
              items: *id012
          size:
            description: Images are resized to this short side, in pixels.
            default: 256
            anyOf:
            - &id013 {maximum: 1024, minimum: 32, type: integer}
            - type: array
              items: *id013
          step:
            description: Pixels between descriptors.
            default: 2
            anyOf:
            - &id014 {minimum: 1, type: integer}
            - type: array
              items: *id014
          sizes:
            description: The scales, as pixels per SIFT bin; a patch is four bins wide.
            default: [4, 6, 8, 10]
            anyOf:
            - &id015
              items: {minimum: 2, type: integer}
              minItems: 1
              type: array
            - type: array
              items: *id015
          sift:
            description: Whose SIFT code computes the descriptors.
            default: voxlens
            anyOf:
            - &id016
              enum: [voxlens, opencv]
              type: string
            - type: array
              items: *id016
          assignment:
            description: A descriptor counts for its nearest word, or its nearest five.
            default: hard
            anyOf:
            - &id017
              enum: [hard, soft]
              type: string
            - type: array
              items: *id017
          softness:
            description: The width of soft assignment's kernel, as a share of the dictionary's mean squared error.
            default: 0.25
            anyOf:
            - &id018 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id018
          pyramid:
            description: Levels of a spatial pyramid; 2 adds 2 × 2 and 4 × 4 cells.
            default: 0
            anyOf:
            - &id019 {maximum: 3, minimum: 0, type: integer}
            - type: array
              items: *id019
          dictionary_images:
            description: A folder of photographs, none of them a stimulus, to learn the dictionary from. A study needs it.
            default: null
            anyOf:
            - &id020
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id020
          dictionary_seed:
            description: Another value draws another dictionary.
            default: 0
            anyOf:
            - &id021 {minimum: 0, type: integer}
            - type: array
              items: *id021
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id022
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id022
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: pixels, default: pixels, type: string}
          size:
            description: Images are resized to this square.
            default: 64
            anyOf:
            - &id023 {maximum: 1024, minimum: 2, type: integer}
            - type: array
              items: *id023
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id024
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id024
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: gabor, default: gabor, type: string}
          grid:
            description: Pooling cells a side, of 16 pixels each.
            default: 8
            anyOf:
            - &id025 {maximum: 32, minimum: 2, type: integer}
            - type: array
              items: *id025
          scales:
            description: Octaves, from a wavelength of 4 pixels.
            default: 4
            anyOf:
            - &id026 {maximum: 5, minimum: 1, type: integer}
            - type: array
              items: *id026
          orientations:
            description: Gabor orientations.
            default: 8
            anyOf:
            - &id027 {maximum: 16, minimum: 2, type: integer}
            - type: array
              items: *id027
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id028
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id028
      - type: object
        additionalProperties: false
        required: [kind, name, layer]
        properties:
          name:
            description: A timm network, such as `resnet18.a1_in1k`.
            anyOf:
            - &id029 {pattern: '^(timm/)?[\w.-]+$', type: string}
            - type: array
              items: *id029
          layer:
            description: Any of its modules, such as `layer3` or `blocks.5`.
            anyOf:
            - &id030 {type: string}
            - type: array
              items: *id030
          kind: {const: network, default: network, type: string}
          weights:
            description: A safetensors file. Without it, the published weights are downloaded from huggingface.co.
            default: null
            anyOf:
            - &id031
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id031
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id032
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id032
      - type: object
        additionalProperties: false
        required: [kind, path]
        properties:
          path:
            description: Numbers for each stimulus.
            anyOf:
            - &id033 {format: path, type: string}
            - type: array
              items: *id033
          kind: {const: features, default: features, type: string}
          distance:
            description: 'Between stimuli: 1 − r, or squared Euclidean.'
            default: correlation
            anyOf:
            - &id034
              enum: [correlation, euclidean]
              type: string
            - type: array
              items: *id034
          names:
            description: A file of stimulus names, one a line, for matrices that have none.
            default: null
            anyOf:
            - &id035
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id035
      - type: object
        additionalProperties: false
        required: [kind, path]
        properties:
          path:
            description: An RDM with its stimulus names.
            anyOf:
            - &id036 {format: path, type: string}
            - type: array
              items: *id036
          kind: {const: rdm, default: rdm, type: string}
          rdm:
            description: The name or number of the RDM, in a file of several. All that a pattern with `*` fits are averaged.
            default: null
            anyOf:
            - &id037
              anyOf:
              - {type: string}
              - {type: integer}
              - {type: 'null'}
            - type: array
              items: *id037
          names:
            description: A file of stimulus names, one a line, for matrices that have none.
            default: null
            anyOf:
            - &id038
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id038
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: category, default: category, type: string}
          column:
            description: The column whose equal values are at distance 0 and others at 1.
            default: category
            anyOf:
            - &id039 {type: string}
            - type: array
              items: *id039
          path:
            description: A table with `stimulus` and that column, in place of the trials.
            default: null
            anyOf:
            - &id040
              anyOf:
              - {format: path, type: string}
              - {type: 'null'}
            - type: array
              items: *id040
          groups:
            description: 'The stimuli of each category, in place of a column: `{animate: [face, cat], …}`.'
            default: {}
            anyOf:
            - &id041
              additionalProperties:
                items: {type: string}
                minItems: 1
                type: array
              type: object
            - type: array
              items: *id041
    default: {}
    type: object
    description: Models of vision, by name. A list in place of one value is a sweep.
  decoders:
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: auto, default: auto, type: string}
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: auto
            anyOf:
            - &id042
              enum: [auto, true, false]
            - type: array
              items: *id042
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id043 {minimum: 0, type: integer}
            - type: array
              items: *id043
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: correlation, default: correlation, type: string}
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: auto
            anyOf:
            - &id044
              enum: [auto, true, false]
            - type: array
              items: *id044
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id045 {minimum: 0, type: integer}
            - type: array
              items: *id045
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: ridge, default: ridge, type: string}
          penalty:
            description: 'The penalty per voxel: scikit-learn''s `alpha` is this times the number of voxels.'
            default: 0.3
            anyOf:
            - &id046 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id046
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: none
            anyOf:
            - &id047
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id047
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: auto
            anyOf:
            - &id048
              enum: [auto, true, false]
            - type: array
              items: *id048
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id049
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id049
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id050 {type: boolean}
            - type: array
              items: *id050
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id051 {minimum: 2, type: integer}
            - type: array
              items: *id051
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id052
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id052
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id053 {minimum: 0, type: integer}
            - type: array
              items: *id053
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: svm, default: svm, type: string}
          c:
            description: The inverse of the penalty, scikit-learn's `C`.
            default: 1.0
            anyOf:
            - &id054 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id054
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: anova
            anyOf:
            - &id055
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id055
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id056
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id056
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id057 {type: boolean}
            - type: array
              items: *id057
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id058 {minimum: 2, type: integer}
            - type: array
              items: *id058
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id059
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id059
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id060 {minimum: 0, type: integer}
            - type: array
              items: *id060
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id061
              enum: [auto, true, false]
            - type: array
              items: *id061
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: lda, default: lda, type: string}
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: anova
            anyOf:
            - &id062
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id062
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id063
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id063
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id064 {type: boolean}
            - type: array
              items: *id064
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id065 {minimum: 2, type: integer}
            - type: array
              items: *id065
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id066
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id066
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id067 {minimum: 0, type: integer}
            - type: array
              items: *id067
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id068
              enum: [auto, true, false]
            - type: array
              items: *id068
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: logistic, default: logistic, type: string}
          c:
            description: The inverse of the penalty, scikit-learn's `C`.
            default: 1.0
            anyOf:
            - &id069 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id069
          select:
            description: Ranks voxels by F-test, or by stability across runs.
            default: anova
            anyOf:
            - &id070
              enum: [anova, stability, none]
              type: string
            - type: array
              items: *id070
          voxels:
            description: How many voxels to keep; `auto` chooses in inner folds.
            default: auto
            anyOf:
            - &id071
              anyOf:
              - {minimum: 1, type: integer}
              - {const: auto, type: string}
            - type: array
              items: *id071
          align:
            description: Aligns subjects by a shared response, in splits across subjects.
            default: false
            anyOf:
            - &id072 {type: boolean}
            - type: array
              items: *id072
          shared_features:
            description: The dimensions of that shared response.
            default: 30
            anyOf:
            - &id073 {minimum: 2, type: integer}
            - type: array
              items: *id073
          calibration_runs:
            description: How many of a new subject's first runs align them and are not scored; by default half.
            default: null
            anyOf:
            - &id074
              anyOf:
              - {minimum: 1, type: integer}
              - {type: 'null'}
            - type: array
              items: *id074
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id075 {minimum: 0, type: integer}
            - type: array
              items: *id075
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id076
              enum: [auto, true, false]
            - type: array
              items: *id076
      - type: object
        additionalProperties: false
        required: [kind]
        properties:
          kind: {const: cnn, default: cnn, type: string}
          preset:
            description: Which defaults the other options take.
            default: paper
            anyOf:
            - &id077
              enum: [paper, deep, compact]
              type: string
            - type: array
              items: *id077
          dimensions:
            description: 2 sees the mean along z, and 3 the volume.
            default: 2
            anyOf:
            - &id078
              enum: [2, 3]
              type: integer
            - type: array
              items: *id078
          filters:
            description: Kernels in each unit of convolution, pooling and dropout.
            default: [32, 64, 128]
            anyOf:
            - &id079
              items: {minimum: 1, type: integer}
              minItems: 1
              type: array
            - type: array
              items: *id079
          kernels:
            description: The kernels' side in each unit.
            default: [3, 3, 3]
            anyOf:
            - &id080
              items: {minimum: 1, type: integer}
              minItems: 1
              type: array
            - type: array
              items: *id080
          convolutions:
            description: Convolutions in each unit.
            default: [1, 1, 1]
            anyOf:
            - &id081
              items: {minimum: 1, type: integer}
              minItems: 1
              type: array
            - type: array
              items: *id081
          dense:
            description: Units of the dense layer.
            default: 625
            anyOf:
            - &id082 {minimum: 1, type: integer}
            - type: array
              items: *id082
          leak:
            description: The leaky ReLU's slope below zero.
            default: 0.1
            anyOf:
            - &id083 {maximum: 1, minimum: 0, type: number}
            - type: array
              items: *id083
          dropout:
            description: 'After each unit: the paper''s α.'
            default: 0.25
            anyOf:
            - &id084 {exclusiveMaximum: 1, minimum: 0, type: number}
            - type: array
              items: *id084
          dense_dropout:
            description: 'After the dense layer: β.'
            default: 0.5
            anyOf:
            - &id085 {exclusiveMaximum: 1, minimum: 0, type: number}
            - type: array
              items: *id085
          rho:
            description: 'RMSprop''s decay: ρ.'
            default: 0.85
            anyOf:
            - &id086 {exclusiveMaximum: 1, minimum: 0, type: number}
            - type: array
              items: *id086
          learning_rate:
            description: RMSprop's step size.
            default: 0.001
            anyOf:
            - &id087 {exclusiveMinimum: 0, type: number}
            - type: array
              items: *id087
          loss:
            description: The cross-entropy of the softmax outputs.
            default: categorical
            anyOf:
            - &id088
              enum: [categorical, binary]
              type: string
            - type: array
              items: *id088
          batch:
            description: Trials per step.
            default: 128
            anyOf:
            - &id089 {minimum: 1, type: integer}
            - type: array
              items: *id089
          steps:
            description: Training steps.
            default: 1500
            anyOf:
            - &id090 {minimum: 1, type: integer}
            - type: array
              items: *id090
          patience:
            description: Stops after this many steps without a lower loss on an inner fold; 0 never stops early.
            default: 0
            anyOf:
            - &id091 {minimum: 0, type: integer}
            - type: array
              items: *id091
          noise:
            description: The standard deviation of noise added to the input in training.
            default: 0.0
            anyOf:
            - &id092 {minimum: 0, type: number}
            - type: array
              items: *id092
          initialisations:
            description: Trainings per fold; their accuracies are averaged.
            default: 1
            anyOf:
            - &id093 {minimum: 1, type: integer}
            - type: array
              items: *id093
          snapshots:
            description: Averages accuracy over this many final models, 25 steps apart. Not with `patience`.
            default: 1
            anyOf:
            - &id094 {minimum: 1, type: integer}
            - type: array
              items: *id094
          precision:
            description: bfloat16 is faster only on hardware that has it.
            default: float32
            anyOf:
            - &id095
              enum: [float32, bfloat16]
              type: string
            - type: array
              items: *id095
          components:
            description: Keeps this many principal components; 0 keeps all.
            default: 0
            anyOf:
            - &id096 {minimum: 0, type: integer}
            - type: array
              items: *id096
          centre:
            description: Centres each run on its own mean; `auto` does where the runs are balanced.
            default: false
            anyOf:
            - &id097
              enum: [auto, true, false]
            - type: array
              items: *id097
    default: {}
    type: object
    description: Decoders, by name. A list in place of one value is a sweep.
  decoding:
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [dataset]
        properties:
          dataset: {type: string, description: The name of a dataset.}
          decoders:
            default: [auto]
            items: {type: string}
            minItems: 1
            type: array
            description: Names of decoders, or kinds with their defaults. The others are compared with the first.
          searchlight: {default: false, type: boolean, description: Maps the accuracy around every voxel. The whole mask is
              decoded only without a searchlight or regions.}
          splits:
            default: []
            items:
              enum: [runs, stimuli, pooled, subjects, paper, paper-pooled]
              type: string
            type: array
            description: By default `runs` and, where every class has several stimuli and nothing is cross-decoded, `stimuli`.
          repeats: {default: 10, minimum: 1, type: integer, description: Random test sets of the `paper` and `paper-pooled`
              splits.}
          permutations: {default: 200, maximum: 100000, minimum: 0, type: integer, description: For p-values; 0 gives none.}
          save: {default: false, type: boolean, description: 'Also trains on all of each subject''s trials, and saves the
              decoder and its map.'}
          features:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: Features of the stimuli, for Mitchell's leave-two-words-out test.
          subjects:
            default: []
            items: {pattern: '^\w[\w.+-]*$', type: string}
            type: array
            description: Some of its subjects; by default all.
          target: {default: category, type: string, description: The trials column to predict. Trials with no value are left
              out.}
          predict:
            default: auto
            enum: [auto, classes, numbers]
            type: string
            description: Whether to classify or to regress. `auto` [goes by the column](decoding.md#numeric-targets).
          classes:
            default: []
            items: {type: string}
            type: array
            description: Some of the target's values; by default all.
          only:
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            default: {}
            type: object
            description: 'Keeps the trials with these values, as in `{session: [a, b]}`.'
          train:
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            default: {}
            type: object
            description: 'For cross-decoding, the trials of one side, as in `{task: seen}`.'
          test:
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            default: {}
            type: object
            description: Those of the other side. Both directions are reported.
          regions:
            additionalProperties: {format: path, type: string}
            default: {}
            type: object
            description: 'Masks by name, as in `{VT: "sub-{subject}_VT.nii.gz"}`. They may overlap.'
          atlas:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: An image of region numbers in the data's space. It may contain `{subject}`.
          atlas_labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table of regions' `index` and `name`, or the one that the atlas ships with.
          width:
            default: 3
            enum: [3, 5, 7, 9]
            type: integer
            description: The searchlight's cube, in voxels a side.
          radius:
            anyOf:
            - {exclusiveMinimum: 0, maximum: 30, type: number}
            - {type: 'null'}
            default: null
            description: Makes the searchlight a sphere of this many millimetres.
          correction:
            default: max
            enum: [max, cluster, tfce]
            type: string
            description: The family-wise correction in `_pfwe` maps.
          cluster_threshold: {default: 0.01, exclusiveMinimum: 0, maximum: 0.5, type: number, description: The `cluster` correction
              joins voxels whose statistic passes this one-sided tail.}
    default: {}
    type: object
    description: Decoding analyses, by name.
  rsa:
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [dataset, models]
        properties:
          models:
            items: {type: string}
            minItems: 1
            type: array
            description: Names of the models to compare.
          dataset: {type: string, description: The name of a dataset.}
          images:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: The folder of stimuli, for image models. A file's name without its suffix is its stimulus.
          only:
            additionalProperties:
              items:
                anyOf:
                - {type: string}
                - {type: boolean}
                - {type: integer}
                - {type: number}
              minItems: 1
              type: array
            default: {}
            type: object
            description: 'Keeps the trials with these values, as in `{session: [a, b]}`.'
          searchlight:
            default: auto
            enum: [auto, true, false]
            description: Maps every voxel; `auto` does unless the data have no geometry. Without it or regions, the whole
              mask is one.
          similarity:
            default: [pearson]
            items:
              enum: [pearson, spearman, kendall, whitened, whitened_cosine]
              type: string
            minItems: 1
            type: array
            description: The measures by which regions' RDMs are compared with the models', each with its ceiling and tests.
          subjects:
            default: []
            items: {pattern: '^\w[\w.+-]*$', type: string}
            type: array
            description: Some of its subjects; by default all.
          noise_ceiling: {default: true, type: boolean, description: Writes noise-ceiling maps.}
          exclude:
            default: []
            items: {type: string}
            type: array
            description: Stimuli to leave out.
          distance:
            default: auto
            enum: [auto, crossrun, correlation, euclidean, crossnobis]
            type: string
            description: Between brain patterns. `auto` is `crossrun` for a subject who has every stimulus in two runs or
              more; otherwise, and under `dbrda`, it is `correlation`.
          regression:
            default: pearson
            enum: [pearson, rank]
            type: string
            description: Regresses the dissimilarities or their ranks.
          min_voxels: {default: 3, minimum: 1, type: integer, description: A searchlight or region with fewer voxels is NaN.}
          method:
            default: rdm
            enum: [rdm, dbrda]
            type: string
            description: Regression on RDMs, or distance-based redundancy analysis.
          coordinates:
            anyOf:
            - {minimum: 1, type: integer}
            - {type: 'null'}
            default: null
            description: Principal coordinates per model under `dbrda`. By default those with 80% of its variance, at most
              n / 5.
          width:
            default: 3
            enum: [3, 5, 7, 9]
            type: integer
            description: The searchlight's cube, in voxels a side.
          radius:
            anyOf:
            - {exclusiveMinimum: 0, maximum: 30, type: number}
            - {type: 'null'}
            default: null
            description: Makes the searchlight a sphere of this many millimetres.
          significance:
            default: corrected
            enum: [corrected, uncorrected]
            type: string
            description: Which p-values the tables and figures use.
          alpha: {default: 0.05, exclusiveMaximum: 1, exclusiveMinimum: 0, type: number, description: Their level.}
          min_cluster: {default: 1, minimum: 1, type: integer, description: Tables and figures leave out smaller clusters.
              This corrects nothing.}
          draws: {default: 1000, maximum: 100000, minimum: 0, type: integer, description: 'Null draws, the data among them;
              0 gives effect sizes only.'}
          correction:
            default: max
            enum: [max, cluster, tfce]
            type: string
            description: The family-wise correction in `_pfwe` maps.
          cluster_threshold: {default: 0.01, exclusiveMinimum: 0, maximum: 0.5, type: number, description: The `cluster` correction
              joins voxels whose statistic passes this one-sided tail.}
          regions:
            additionalProperties: {format: path, type: string}
            default: {}
            type: object
            description: 'Masks by name, as in `{VT: "sub-{subject}_VT.nii.gz"}`. They may overlap.'
          atlas:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: An image of region numbers in the data's space. It may contain `{subject}`.
          atlas_labels:
            anyOf:
            - {format: path, type: string}
            - {type: 'null'}
            default: null
            description: A table of regions' `index` and `name`, or the one that the atlas ships with.
    default: {}
    type: object
    description: Model comparisons, by name.
  contrasts:
    additionalProperties:
      oneOf:
      - type: object
        additionalProperties: false
        required: [analysis]
        properties:
          analysis:
            items: {type: string}
            maxItems: 2
            minItems: 1
            type: array
            description: The analysis whose regions' scores are compared, or two to compare within people.
          regions:
            default: []
            items: {type: string}
            type: array
            description: Compares each two of these regions within people.
          decoders:
            default: []
            items: {type: string}
            type: array
            description: Compares each two of these decoders within people.
          between:
            anyOf:
            - {type: string}
            - {type: 'null'}
            default: null
            description: A column of the dataset's `participants`. Compares its groups, in the scores or in one of those differences.
          groups:
            default: []
            items:
              anyOf:
              - {type: string}
              - {type: boolean}
              - {type: integer}
              - {type: number}
            type: array
            description: Two of that column's values, needed if it has more.
    default: {}
    type: object
    description: Differences between regions, decoders, analyses or groups of people, by name.
