"""The worker: it reads one program from each line of its input, and writes one trace for each.

This package uses only the public API that both implementations have.
"""

import faulthandler
import json
import logging
import sys
import warnings

import strands

from .run import run

HANG_SECONDS = 120

logging.disable()
warnings.simplefilter("ignore")
replies = sys.stdout
sys.stdout = sys.stderr
print(json.dumps(strands.__file__), file=replies, flush=True)
for line in sys.stdin:
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    print(json.dumps(run(json.loads(line)), default=repr), file=replies, flush=True)
    faulthandler.cancel_dump_traceback_later()
