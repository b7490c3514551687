from voxlens.decoding.plan.layout import DecodingLayout
from voxlens.decoding.steps.decode import Decode
from voxlens.decoding.steps.decode_confounds import DecodeConfounds
from voxlens.decoding.steps.gather_pairs import GatherPairs
from voxlens.decoding.steps.leave_two_out import LeaveTwoOut
from voxlens.decoding.steps.save_decoder import SaveDecoder
from voxlens.decoding.steps.score_decoders import TABLES as DECODING_TABLES, ScoreDecoders
from voxlens.decoding.steps.train_folds import TrainFolds

decodings, paths = study.planned("decoding"), DecodingLayout(layout.root)
linear = [name for name, decoder in study.config.decoders.items() if decoder.family == "linear"]
networks = [name for name, decoder in study.config.decoders.items() if decoder.family == "network"]
gpu = engine.gpu
keras_env = "../../envs/keras-gpu.yaml" if gpu.is_held else "../../envs/keras.yaml"

decoding = engine.jobs(Decode.plan, analysis=decodings)
training = engine.jobs(TrainFolds.plan, analysis=decodings)
saving = engine.jobs(SaveDecoder.plan, analysis=decodings)
matching = engine.jobs(LeaveTwoOut.plan, analysis=decodings)
gathering_pairs = engine.jobs(GatherPairs.plan, analysis=decodings)
scoring = engine.jobs(ScoreDecoders.plan, analysis=decodings)
checking_confounds = engine.jobs(DecodeConfounds.plan, analysis={name: each.design for name, each in decodings.items()})


rule decode_linear:
    """Cross-validate a linear decoder, and again for every permutation of the labels."""
    input:
        decoding.inputs,
    output:
        decoded=paths.decoded(),
    log:
        layout.log("decode_linear/{analysis}/{decoder}/{split}/{unit}"),
    wildcard_constraints:
        decoder=one_of(linear),
    group:
        decoding.group
    conda:
        "../../envs/analysis.yaml"
    threads: decoding.threads(2)
    resources:
        mem_mb=decoding.memory,
        runtime=decoding.runtime,
    run:
        engine.run(locals())


rule decode_network:
    """Train and test a network on every fold of a split."""
    input:
        decoding.inputs,
    output:
        decoded=paths.decoded(),
    log:
        layout.log("decode_network/{analysis}/{decoder}/{split}/{unit}"),
    wildcard_constraints:
        decoder=one_of(networks),
    conda:
        keras_env
    threads: decoding.threads(4)
    resources:
        **gpu.resources,
        mem_mb=decoding.memory,
        runtime=decoding.runtime,
    run:
        engine.run(locals())


rule train_folds:
    """Train and test a network on some folds of a long cross-validation."""
    input:
        training.inputs,
    output:
        trained=paths.trained("part-{part}"),
    log:
        layout.log("train_folds/{analysis}/{decoder}/{split}/{unit}/part-{part}"),
    conda:
        keras_env
    threads: training.threads(4)
    resources:
        **gpu.resources,
        mem_mb=training.memory,
        runtime=training.runtime,
    run:
        engine.run(locals())


rule gather_folds:
    """Join those folds' answers into one cross-validation."""
    input:
        decoding.inputs,
    output:
        decoded=paths.trained("all"),
    log:
        layout.log("gather_folds/{analysis}/{decoder}/{split}/{unit}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=decoding.memory,
        runtime=decoding.runtime,
    run:
        engine.run(locals())


# Maps are written in the input's kind of file.
for kind, suffix in {"": ".nii.gz", "_array": ".npy", "_gifti": GIFTI, "_mgh": MGH, "_cifti": CIFTI}.items():
    analyses = [analysis for analysis, each in decodings.items() if each.data.map_suffix == suffix]

    # Fit a linear decoder to all of a subject's trials, and map its activation patterns.
    rule:
        name:
            f"save_linear{kind}"
        input:
            saving.inputs,
        output:
            saved=paths.saved(".npz"),
            map=map_files(paths.saved(f"_map{suffix}")),
        log:
            layout.log("save_linear/{analysis}/{decoder}/sub-{subject}"),
        wildcard_constraints:
            analysis=one_of(analyses),
            decoder=one_of(linear),
        group:
            saving.group
        conda:
            "../../envs/analysis.yaml"
        threads: 2
        resources:
            mem_mb=saving.memory,
            runtime=saving.runtime,
        run:
            engine.run(locals())


rule save_network:
    """Train a network on all of a subject's trials, and map its attributions."""
    input:
        saving.inputs,
    output:
        saved=paths.saved(".npz"),
        companion=paths.saved(".keras"),
        map=paths.saved("_map.nii.gz"),
    log:
        layout.log("save_network/{analysis}/{decoder}/sub-{subject}"),
    wildcard_constraints:
        decoder=one_of(networks),
    conda:
        keras_env
    threads: 4
    resources:
        **gpu.resources,
        mem_mb=saving.memory,
        runtime=saving.runtime,
    run:
        engine.run(locals())


rule leave_two_out:
    """Tell two unseen words apart by the images that their features predict."""
    input:
        matching.inputs,
    output:
        matching=paths.pairs(),
    log:
        layout.log("leave_two_out/{analysis}/sub-{subject}"),
    group:
        matching.group
    conda:
        "../../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=matching.memory,
        runtime=matching.runtime,
    run:
        engine.run(locals())


rule gather_pairs:
    """Join the subjects' leave-two-out results."""
    input:
        gathering_pairs.inputs,
    output:
        table=paths.decoding("leave_two_out.tsv"),
    log:
        layout.log("gather_pairs/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=gathering_pairs.memory,
        runtime=gathering_pairs.runtime,
    run:
        engine.run(locals())


rule score_decoders:
    """Turn predictions into scores, intervals, p-values, comparisons and the group's results."""
    input:
        scoring.inputs,
    output:
        tables=[paths.decoding(f"{table}.tsv") for table in DECODING_TABLES],
        facts=paths.scored(),
    log:
        layout.log("score_decoders/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=scoring.memory,
        runtime=scoring.runtime,
    run:
        engine.run(locals())


rule decode_confounds:
    """Test whether the confounds alone decode an analysis's labels."""
    input:
        checking_confounds.inputs,
    output:
        table=paths.decoding("confounds.tsv"),
    log:
        layout.log("decode_confounds/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=checking_confounds.memory,
        runtime=checking_confounds.runtime,
    run:
        engine.run(locals())
