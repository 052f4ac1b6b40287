"""A build's first step, kept apart from the others so that it need not wait for their imports."""

import os
from pathlib import Path

from reportgen.run.pool import Pool
from reportgen.site.addresses import MANIFEST


def pool_for_build(output: Path, jobs: int | None) -> Pool:
    """With a worker on its way, unless an earlier build may have left nothing to do."""
    pool = Pool(jobs)
    if not os.path.exists(output / MANIFEST):
        pool.start_ahead()
    return pool
