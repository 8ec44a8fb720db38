"""Makes the calls that test_clients.py sends, many at once. Its argument is the client's options."""

import json
import os
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

from bursar import Bursar, BursarError

client = Bursar(**json.loads(sys.argv[1]))
printing = threading.Lock()


def answer(number, method, fields):
    try:
        made = getattr(client, method)(fields) if method in ("send", "pages") else getattr(client, method)(**fields)
        result = made if isinstance(made, dict) else list(made)
    except BursarError as cause:
        result = {"thrown": cause.result}
    except Exception:
        traceback.print_exc()
        os._exit(1)
    with printing:
        print(json.dumps([number, result]), flush=True)


with ThreadPoolExecutor(64) as pool:
    for line in sys.stdin:
        pool.submit(answer, *json.loads(line))
