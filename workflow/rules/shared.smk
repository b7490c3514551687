# Small subjects share jobs, each of which has a rule of its own with its subjects' outputs spelt out.
for name, job, sharing in engine.shared("import_dataset"):

    # Read several subjects' files.
    rule:
        name:
            name
        input:
            files=sharing.input("files"),
        output:
            job.outputs,
        log:
            layout.log(job.name),
        conda:
            "../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=sharing.memory,
            runtime=sharing.runtime,
        params:
            task=sharing.task,
        script:
            "../scripts/import_dataset.py"


for name, job, sharing in engine.shared("decode_linear"):

    # Cross-validate a linear decoder in several subjects.
    rule:
        name:
            name
        input:
            folds=sharing.input("folds"),
            regions=sharing.input("regions"),
        output:
            job.outputs,
        log:
            layout.log(job.name),
        conda:
            "../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=sharing.memory,
            runtime=sharing.runtime,
        params:
            task=sharing.task,
        script:
            "../scripts/decode.py"


for name, job, sharing in engine.shared("partition_regions"):

    # Partition and test the regions of several subjects.
    rule:
        name:
            name
        input:
            datasets=sharing.input("datasets"),
            models=sharing.input("models"),
            regions=sharing.input("regions"),
        output:
            job.outputs,
        log:
            layout.log(job.name),
        conda:
            "../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=sharing.memory,
            runtime=sharing.runtime,
        params:
            task=sharing.task,
        script:
            "../scripts/partition_regions.py"
