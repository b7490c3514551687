from voxlens.study.decoding import TABLES, Decoding

linear = [name for name, decoder in study.config.decoders.items() if decoder.family == "linear"]
networks = [name for name, decoder in study.config.decoders.items() if decoder.family == "network"]
gpu = study.setting.gpu
keras_env = "../../envs/keras-gpu.yaml" if gpu.is_held else "../../envs/keras.yaml"

decoding = engine.jobs(Decoding.decode, analysis=study.all_decoding)
training = engine.jobs(Decoding.train_folds, analysis=study.all_decoding)
saving = engine.jobs(Decoding.save_decoder, analysis=study.decoding)
matching = engine.jobs(Decoding.leave_two_out, analysis=study.decoding)
gathering_pairs = engine.jobs(Decoding.gather_pairs, analysis=study.decoding)
scoring = engine.jobs(Decoding.score_decoders, analysis=study.all_decoding)


rule decode_linear:
    """Cross-validate a linear decoder, and again for every permutation of the labels."""
    input:
        folds=decoding.input("folds"),
        regions=decoding.input("regions"),
    output:
        decoded=layout.decoded(),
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
    params:
        task=decoding.task,
    script:
        "../scripts/decode.py"


rule decode_network:
    """Train and test a network on every fold of a split."""
    input:
        folds=decoding.input("folds"),
        regions=decoding.input("regions"),
    output:
        decoded=layout.decoded(),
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
    params:
        task=decoding.task,
    script:
        "../scripts/decode.py"


rule train_folds:
    """Train and test a network on some folds of a long cross-validation."""
    input:
        folds=training.input("folds"),
        regions=training.input("regions"),
    output:
        trained=layout.trained("part-{part}"),
    log:
        layout.log("train_folds/{analysis}/{decoder}/{split}/{unit}/part-{part}"),
    conda:
        keras_env
    threads: training.threads(4)
    resources:
        **gpu.resources,
        mem_mb=training.memory,
        runtime=training.runtime,
    params:
        task=training.task,
    script:
        "../scripts/train_folds.py"


rule gather_folds:
    """Join those folds' answers into one cross-validation."""
    input:
        folds=decoding.input("folds"),
        regions=decoding.input("regions"),
        trained=decoding.input("trained"),
    output:
        decoded=layout.trained("all"),
    log:
        layout.log("gather_folds/{analysis}/{decoder}/{split}/{unit}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=decoding.memory,
        runtime=decoding.runtime,
    params:
        task=decoding.task,
    script:
        "../scripts/decode.py"


# Maps are written in the input's kind of file.
for kind, suffix in {"": ".nii.gz", "_array": ".npy", "_gifti": GIFTI, "_mgh": MGH, "_cifti": CIFTI}.items():
    analyses = [analysis for analysis, each in study.decoding.items() if each.data.map_suffix == suffix]

    # Fit a linear decoder to all of a subject's trials, and map its activation patterns.
    rule:
        name:
            f"save_linear{kind}"
        input:
            sample=saving.input("sample"),
        output:
            saved=layout.saved(".npz"),
            map=map_files(layout.saved(f"_map{suffix}")),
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
        params:
            task=saving.task,
        script:
            "../scripts/save_decoder.py"


rule save_network:
    """Train a network on all of a subject's trials, and map its attributions."""
    input:
        sample=saving.input("sample"),
    output:
        saved=layout.saved(".npz"),
        companion=layout.saved(".keras"),
        map=layout.saved("_map.nii.gz"),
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
    params:
        task=saving.task,
    script:
        "../scripts/save_decoder.py"


rule leave_two_out:
    """Tell two unseen words apart by the images that their features predict."""
    input:
        sample=matching.input("sample"),
        features=matching.input("features"),
        names=matching.input("names"),
    output:
        matching=layout.pairs(),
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
    params:
        task=matching.task,
    script:
        "../scripts/leave_two_out.py"


rule gather_pairs:
    """Join the subjects' leave-two-out results."""
    input:
        matchings=gathering_pairs.input("matchings"),
    output:
        table=layout.decoding("leave_two_out.tsv"),
    log:
        layout.log("gather_pairs/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=gathering_pairs.memory,
        runtime=gathering_pairs.runtime,
    params:
        task=gathering_pairs.task,
    script:
        "../scripts/gather_pairs.py"


rule score_decoders:
    """Turn predictions into scores, intervals, p-values, comparisons and the group's results."""
    input:
        decoded=scoring.input("decoded"),
    output:
        tables=[layout.decoding(f"{table}.tsv") for table in TABLES],
        facts=layout.scored(),
    log:
        layout.log("score_decoders/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=scoring.memory,
        runtime=scoring.runtime,
    params:
        task=scoring.task,
    script:
        "../scripts/score_decoders.py"
