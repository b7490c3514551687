from voxlens.study.steps.import_dataset import ImportDataset
from voxlens.study.steps.match_trials import MatchTrials

importing = engine.jobs(ImportDataset.plan, dataset=study.responses)
matching_trials = engine.jobs(MatchTrials.plan, analysis={copy.name: copy.data for copy in study.contrasts.copies})


rule import_dataset:
    """Read one subject's files into responses, trials and a space."""
    input:
        importing.inputs,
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
    run:
        engine.run(locals())


rule match_trials:
    """Cut a subject's data to the amount that the other side of a contrast has."""
    input:
        matching_trials.inputs,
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
    run:
        engine.run(locals())
