demo = study.setting.demo
simulating_images = engine.jobs(demo.simulate_images)
simulating_scenes = engine.jobs(demo.simulate_scenes)
simulating_nouns = engine.jobs(demo.simulate_nouns)


rule simulate_images:
    """Cut stimuli from photographs, and plant the regions that respond to them."""
    output:
        images=demo.images,
        features=demo.features,
        mask=demo.mask,
        atlas=demo.atlas,
        labels=demo.labels,
    log:
        layout.log("simulate_images"),
    localrule: True
    conda:
        "../../envs/vision.yaml"
    threads: 2
    resources:
        mem_mb=simulating_images.memory,
        runtime=simulating_images.runtime,
    params:
        task=simulating_images.task,
    script:
        "../scripts/simulate_images.py"


rule simulate_scenes:
    """Simulate one subject's betas for those stimuli."""
    input:
        features=simulating_scenes.input("features"),
    output:
        betas=demo.betas(),
        trials=demo.trials(),
    log:
        layout.log("simulate_scenes/sub-{subject}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=simulating_scenes.memory,
        runtime=simulating_scenes.runtime,
    params:
        task=simulating_scenes.task,
    script:
        "../scripts/simulate_scenes.py"


rule simulate_nouns:
    """Simulate one subject's Mitchell file."""
    output:
        path=demo.nouns(),
    log:
        layout.log("simulate_nouns/sub-{subject}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=simulating_nouns.memory,
        runtime=simulating_nouns.runtime,
    params:
        task=simulating_nouns.task,
    script:
        "../scripts/simulate_nouns.py"
