learning = engine.jobs(study.vision.learn_dictionary)
downloading = engine.jobs(study.vision.download_network)
extracting = engine.jobs(study.vision.extract_features)


rule learn_dictionary:
    """Learn visual words or prototypes from independent photographs."""
    input:
        images=learning.input("images"),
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
    params:
        task=learning.task,
    script:
        "../scripts/learn_dictionary.py"


rule extract_features:
    """Run an image model over the stimuli."""
    input:
        images=extracting.input("images"),
        dictionary=extracting.input("dictionary"),
        model_files=extracting.input("model_files"),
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
    params:
        task=extracting.task,
    script:
        "../scripts/extract_features.py"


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
    params:
        task=downloading.task,
    script:
        "../scripts/download_network.py"


rule network_features:
    """Read one layer of a pretrained network for the stimuli."""
    input:
        images=extracting.input("images"),
        download=extracting.input("download"),
        model_files=extracting.input("model_files"),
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
    params:
        task=extracting.task,
    script:
        "../scripts/extract_features.py"
