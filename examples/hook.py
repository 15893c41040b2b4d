#!/usr/bin/env python3
"""A hook for a shop's assistant. See docs/hooks.md.

python3 examples/hook.py 8765 &
hamr serve --hook http://127.0.0.1:8765
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def before(message: str) -> dict[str, object]:
    if re.search(r"\bstaff discount\b", message, re.IGNORECASE):
        return {"answer": "Please ask about that at the counter."}
    return {"context": "The shop is open from 9 to 17.", "bans": ["guaranteed"]}


def after(reply: str) -> dict[str, object]:
    if re.search(r"\d+% off", reply):
        return {"violation": "offered a discount", "feedback": "Offer no discounts."}
    return {}


class Hook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if call["event"] == "before":
            answer = before(call["message"])
        else:
            answer = after(call["reply"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8765
    server = ThreadingHTTPServer(("127.0.0.1", port), Hook)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
