"""Usage: debuginfod.py FILE COMMAND... Runs it with a server on loopback, which answers with FILE.

The paths that were asked for go to the file `asked`.
"""

import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        with open("asked", "a") as asked:
            print(self.path, file=asked)
        body = Path(sys.argv[1]).read_bytes()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as cache:
    os.environ["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
    os.environ["DEBUGINFOD_CACHE_PATH"] = cache
    sys.exit(subprocess.call(sys.argv[2:]))
