from voxlens.study.datasets import ResponseData

importing = engine.jobs(ResponseData.import_dataset, dataset=study.responses)
checking_confounds = engine.jobs(study.confounds.decode_confounds)


rule import_dataset:
    """Read one subject's files into responses, trials and a space."""
    input:
        files=importing.input("files"),
    output:
        dataset=layout.dataset(),
        quality=layout.dataset(suffix="json"),
    log:
        layout.log("import_dataset/{dataset}/sub-{subject}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=importing.memory,
        runtime=importing.runtime,
    params:
        task=importing.task,
    script:
        "../scripts/import_dataset.py"


rule decode_confounds:
    """Test whether the confounds alone decode an analysis's labels."""
    input:
        sample=checking_confounds.input("sample"),
    output:
        table=layout.confounds(),
    log:
        layout.log("decode_confounds/{analysis}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=checking_confounds.memory,
        runtime=checking_confounds.runtime,
    params:
        task=checking_confounds.task,
    script:
        "../scripts/decode_confounds.py"
