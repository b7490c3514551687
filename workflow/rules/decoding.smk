gpu = find_gpu(study.config["gpu"])
keras_env = "../../envs/keras-gpu.yaml" if gpu.present else "../../envs/keras.yaml"
networks = [name for name, decoder in study.config["decoders"].items() if decoder["kind"] == "cnn"]
linear = [name for name in study.config["decoders"] if name not in networks]
in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
if workflow.is_main_process and networks and gpu.present and not in_conda:
    mention_idle_gpu()
decode_jobs = Jobs(partial(decoding_jobs.decode, study))
save_jobs = Jobs(partial(decoding_jobs.save_decoder, study))


rule decode_linear:
    """Cross-validate a linear decoder, and again for every permutation of the labels."""
    input:
        unpack(decode_jobs.inputs),
    output:
        layout.decoded(),
    log:
        layout.log("decode_linear/{analysis}/{decoder}/{split}/{unit}"),
    wildcard_constraints:
        decoder=one_of(linear),
    group:
        decode_jobs.group
    conda:
        "../../envs/analysis.yaml"
    threads: decode_jobs.threads(2)
    resources:
        mem_mb=decode_jobs.memory,
        runtime=decode_jobs.runtime,
    params:
        settings=decode_jobs.settings,
    script:
        "../scripts/decode.py"


rule decode_network:
    """Train and test a network on every fold of a split."""
    input:
        unpack(decode_jobs.inputs),
    output:
        layout.decoded(),
    log:
        layout.log("decode_network/{analysis}/{decoder}/{split}/{unit}"),
    wildcard_constraints:
        decoder=one_of(networks),
    conda:
        keras_env
    threads: decode_jobs.threads(4)
    resources:
        mem_mb=decode_jobs.memory,
        runtime=decode_jobs.runtime,
        gpu=gpu.request,
        slurm_partition=gpu.partition,
    params:
        settings=decode_jobs.settings,
    script:
        "../scripts/decode.py"


rule save_linear:
    """Fit a linear decoder to all of a subject's trials, and map its activation patterns."""
    input:
        unpack(save_jobs.inputs),
    output:
        decoder=layout.saved(".npz"),
        map=layout.saved("_map.nii.gz"),
    log:
        layout.log("save_linear/{analysis}/{decoder}/sub-{subject}"),
    wildcard_constraints:
        decoder=one_of(linear),
    group:
        save_jobs.group
    conda:
        "../../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=save_jobs.memory,
        runtime=save_jobs.runtime,
    params:
        settings=save_jobs.settings,
    script:
        "../scripts/save_decoder.py"


rule save_network:
    """Train a network on all of a subject's trials, and map its attributions."""
    input:
        unpack(save_jobs.inputs),
    output:
        decoder=layout.saved(".npz"),
        network=layout.saved(".keras"),
        map=layout.saved("_map.nii.gz"),
    log:
        layout.log("save_network/{analysis}/{decoder}/sub-{subject}"),
    wildcard_constraints:
        decoder=one_of(networks),
    conda:
        keras_env
    threads: 4
    resources:
        mem_mb=save_jobs.memory,
        runtime=save_jobs.runtime,
        gpu=gpu.request,
        slurm_partition=gpu.partition,
    params:
        settings=save_jobs.settings,
    script:
        "../scripts/save_decoder.py"


leave_two_out_jobs = Jobs(partial(decoding_jobs.leave_two_out, study))


rule leave_two_out:
    """Tell two unseen words apart by the images that their features predict."""
    input:
        unpack(leave_two_out_jobs.inputs),
    output:
        layout.pairs(),
    log:
        layout.log("leave_two_out/{analysis}/sub-{subject}"),
    group:
        leave_two_out_jobs.group
    conda:
        "../../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=leave_two_out_jobs.memory,
        runtime=leave_two_out_jobs.runtime,
    params:
        settings=leave_two_out_jobs.settings,
    script:
        "../scripts/leave_two_out.py"


gather_pairs_jobs = Jobs(partial(decoding_jobs.gather_pairs, study))


rule gather_pairs:
    """Join the subjects' leave-two-out results."""
    input:
        unpack(gather_pairs_jobs.inputs),
    output:
        layout.decoding("leave_two_out.tsv"),
    log:
        layout.log("gather_pairs/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=gather_pairs_jobs.memory,
        runtime=gather_pairs_jobs.runtime,
    params:
        settings=gather_pairs_jobs.settings,
    script:
        "../scripts/gather_pairs.py"


score_decoders_jobs = Jobs(partial(decoding_jobs.score_decoders, study))


rule score_decoders:
    """Turn predictions into scores, intervals, p-values and comparisons."""
    input:
        unpack(score_decoders_jobs.inputs),
    output:
        [layout.decoding(f"{table}.tsv") for table in decoding_jobs.TABLES],
    log:
        layout.log("score_decoders/{analysis}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=score_decoders_jobs.memory,
        runtime=score_decoders_jobs.runtime,
    params:
        settings=score_decoders_jobs.settings,
    script:
        "../scripts/score_decoders.py"
