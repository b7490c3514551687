from voxlens.study.steps.download_network import DownloadNetwork
from voxlens.study.steps.extract_features import ExtractFeatures
from voxlens.study.steps.learn_dictionary import LearnDictionary

learning = engine.jobs(LearnDictionary.plan, study.vision)
downloading = engine.jobs(DownloadNetwork.plan, study.vision)
extracting = engine.jobs(ExtractFeatures.plan, study.vision)


rule learn_dictionary:
    """Learn visual words or prototypes from independent photographs."""
    input:
        learning.inputs,
    output:
        dictionary=layout.dictionary(),
    log:
        layout.log("learn_dictionary/{key}"),
    conda:
        "../../envs/vision.yaml"
    threads: 4
    resources:
        mem_mb=learning.memory,
        runtime=learning.runtime,
    run:
        engine.run(locals())


rule extract_features:
    """Run an image model over the stimuli."""
    input:
        extracting.inputs,
    output:
        features=layout.features(),
    log:
        layout.log("extract_features/{key}"),
    wildcard_constraints:
        key=one_of(study.vision.keys("vision")),
    conda:
        "../../envs/vision.yaml"
    threads: 4
    resources:
        mem_mb=extracting.memory,
        runtime=extracting.runtime,
    run:
        engine.run(locals())


rule download_network:
    """Fetch pretrained weights on the submitting host, as compute nodes are often offline."""
    output:
        weights=layout.network(),
    log:
        layout.log("download_network/{name}"),
    localrule: True
    conda:
        "../../envs/network.yaml"
    threads: 1
    resources:
        mem_mb=downloading.memory,
        runtime=downloading.runtime,
    run:
        engine.run(locals())


rule network_features:
    """Read one layer of a pretrained network for the stimuli."""
    input:
        extracting.inputs,
    output:
        features=layout.features(),
    log:
        layout.log("network_features/{key}"),
    wildcard_constraints:
        key=one_of(study.vision.keys("network")),
    conda:
        "../../envs/network.yaml"
    threads: 4
    resources:
        mem_mb=extracting.memory,
        runtime=extracting.runtime,
    run:
        engine.run(locals())
