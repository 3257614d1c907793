"""Counts a stored trajectory with every task of a Slurm job: count_on_nodes.py ROWS RESULT"""

import sys

import jax

import corrdim_jax as cd

rows, output = sys.argv[1:]
jax.distributed.initialize()
result = cd.measure(cd.load(rows), distributed=True, progress=jax.process_index() == 0)
if jax.process_index() == 0:
    print(result)
    result.save(output)
