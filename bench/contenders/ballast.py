"""Takes all the free memory but so many bytes, says so, and holds it until its input closes."""

import mmap
import sys

from common import meminfo

POPULATE_WRITE = 23  # an advice of Linux 5.14, for which Python has no name

blocks = []
while (excess := meminfo("MemAvailable") - int(sys.argv[1])) > 1 << 23:
    blocks.append(mmap.mmap(-1, min(excess, 1 << 29), mmap.MAP_PRIVATE))
    blocks[-1].madvise(mmap.MADV_HUGEPAGE)
    blocks[-1].madvise(POPULATE_WRITE)
print(flush=True)
sys.stdin.read()
