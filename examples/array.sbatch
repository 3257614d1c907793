#!/bin/bash
# A study as an array of independent single-GPU jobs: sbatch examples/array.sbatch CORPUS OUTPUT
# First run `corrdim-jax fetch openai-community/gpt2-xl` on a node that has a network.
#SBATCH --job-name=corrdim-study
#SBATCH --array=0-7
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --requeue
set -euo pipefail

# Fixed here, so that a few jobs can be sent again with --array=3,5 and keep their shares.
SHARDS=8

export HF_HUB_OFFLINE=1
corrdim-jax measure "$1" --output="$2" --shard="$SLURM_ARRAY_TASK_ID/$SHARDS" \
    --model=openai-community/gpt2-xl --skip=50000 --clean=gutenberg
