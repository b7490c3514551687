executor: slurm
jobs: 100
cores: 8 # The most that one job, or one group of a subject's small jobs, asks for.
local-cores: 2 # Tables, the report and downloads run on the submitting host.
retries: 2 # Each retry doubles the memory and the time.
latency-wait: 60
group-components:
  subject: 50 # How many of one subject's small jobs share a SLURM job.

# default-resources:
#   slurm_account: my-lab
#   slurm_partition: cpu

# Without these lines, networks go to a GPU partition that is up and not meant for debugging, and take any type
# that their back end can use. With slurm-partition-config, the plugin chooses the partition.
# set-resources:
#   decode_network: &gpu
#     slurm_partition: gpu
#     gpu_model: a100
#   train_folds: *gpu
#   save_network: *gpu
