from voxlens.study.datasets import ResponseData

importing = engine.jobs(ResponseData.import_dataset, dataset=study.responses)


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
