from voxlens.study.datasets import ResponseData
from voxlens.study.matching import MatchedData

importing = engine.jobs(ResponseData.import_dataset, dataset=study.responses)
checking_confounds = engine.jobs(study.confounds.decode_confounds)
matched = {name: copy.data for name, copy in study.contrasts.copies.items()}
matching_trials = engine.jobs(MatchedData.match_trials, analysis=matched)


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


rule match_trials:
    """Cut a subject's data to the amount that the other side of a contrast has."""
    input:
        dataset=matching_trials.input("dataset"),
    output:
        matched=layout.matched(),
    log:
        layout.log("match_trials/{analysis}/sub-{subject}"),
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=matching_trials.memory,
        runtime=matching_trials.runtime,
    params:
        task=matching_trials.task,
    script:
        "../scripts/match_trials.py"
