#!/bin/bash
# One long trajectory, counted on several nodes: sbatch examples/nodes.sbatch ROWS.npz RESULT.json
# Send it from the root of the clone, or correct the path of the script below.
#SBATCH --job-name=corrdim-count
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --mem=0
#SBATCH --time=01:00:00
set -euo pipefail

# Under Slurm, JAX gives each task one of its node's GPUs.
srun python examples/count_on_nodes.py "$1" "$2"
