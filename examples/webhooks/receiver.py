"""Receives Tenantry's webhooks, checks their signatures, and prints each event once.

Usage: WEBHOOK_SECRET=whsec_... python receiver.py PORT
"""

import json
import os
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

LARGEST_BODY = 16 * 1024 * 1024

webhook = Webhook(os.environ["WEBHOOK_SECRET"])
# A delivery can come twice. A real receiver keeps these ids in its database.
seen: set[str] = set()


class Receiver(BaseHTTPRequestHandler):
    timeout = 5

    def do_POST(self) -> None:
        self.send_response(self.receive())
        self.end_headers()

    def receive(self) -> HTTPStatus:
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > LARGEST_BODY:
            return HTTPStatus.BAD_REQUEST
        try:
            event = webhook.verify(self.rfile.read(int(length)), dict(self.headers))
        except (WebhookVerificationError, ValueError):
            return HTTPStatus.UNAUTHORIZED
        if self.headers["webhook-id"] not in seen:
            print(json.dumps(event), flush=True)
            seen.add(self.headers["webhook-id"])
        return HTTPStatus.NO_CONTENT


class Server(HTTPServer):
    # Tenantry sends up to eight deliveries at a time.
    request_queue_size = 16


if __name__ == "__main__":
    Server(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
