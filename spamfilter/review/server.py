"""Serve a review to the user's own browser, and to nobody else.

Other users of the machine lack the secret in the address. Other sites lack it too, and fail the
checks of Host and Origin besides. The page may load nothing but its own files.
"""

import logging
import os
import secrets
import socket
import sys
import threading
import webbrowser
from typing import get_args

import waitress
from flask import Flask, Response, abort, jsonify, redirect, request
from flask.typing import ResponseReturnValue

from spamfilter.errors import SpamFilterError
from spamfilter.reports.safety import printable
from spamfilter.review import views
from spamfilter.review.decisions import Choice
from spamfilter.review.items import Item
from spamfilter.review.session import Session

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LARGEST_REQUEST_BYTES = 100_000


class Server:
    def __init__(self, session: Session, port: int) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise SpamFilterError(
                f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Give another port."
            ) from error
        port = self._socket.getsockname()[1]
        self._secret, self._ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._origin = f"http://{_LOOPBACK}:{port}"
        self._hosts = (f"{_LOOPBACK}:{port}", f"localhost:{port}")
        self.address = f"{self._origin}/{self._secret}/"
        self._app = _application(session, f"/{self._secret}")
        self._app.before_request(self._guard)

    def open_in_browser(self) -> None:
        """Other users can read a browser's command line, so it gets an address good only once."""
        has_screen = not os.environ.keys().isdisjoint(("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
        if has_screen or sys.platform in ("darwin", "win32"):  # A text browser cannot run the page.
            once = f"{self._origin}/{self._ticket}"
            threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()

    def run(self) -> None:
        logging.getLogger("waitress").setLevel(logging.ERROR)
        waitress.serve(
            self._app, sockets=[self._socket], max_request_body_size=_LARGEST_REQUEST_BYTES
        )

    def _guard(self) -> ResponseReturnValue | None:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        origins = (f"http://{host}", None) if request.method == "GET" else (f"http://{host}",)
        if host not in self._hosts or origin not in origins:
            abort(403)
        given = request.path[1:].partition("/")[0].encode()
        if secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = secrets.token_urlsafe(24)
            return redirect(self.address)
        if not secrets.compare_digest(given, self._secret.encode()):
            abort(403, "Open the address that spamfilter printed in the terminal.")
        return None


def _application(session: Session, root: str) -> Flask:
    app = Flask(__name__, static_url_path=root)

    def item(number: int) -> Item:
        if number >= len(session.items):
            abort(404)
        return session.items[number]

    def items(name: str) -> list[Item]:
        return [item(int(n)) for n in request.args.get(name, "").split(",") if n.isdecimal()]

    @app.get(f"{root}/")
    def page() -> Response:
        return app.send_static_file("page.html")

    @app.get(f"{root}/api/list")
    def listing() -> Response:
        view, search = request.args.get("view", "review"), request.args.get("search", "")
        if view not in views.VIEWS:
            abort(404)
        limit = request.args.get("limit", 0, int)
        with session.turn():
            return jsonify(views.listing(session, view, search, items("kept"), limit))

    @app.get(f"{root}/api/reasons")
    def reasons() -> Response:
        found = {}
        for one in items("ids"):
            with session.turn():
                found[one.id] = views.reasons(session, one)
        return jsonify(found)

    @app.get(f"{root}/api/messages/<int:number>")
    def message(number: int) -> Response:
        with session.turn():
            return jsonify(views.message(session, item(number)))

    @app.post(f"{root}/api/messages/<int:number>/<action>")
    def act(number: int, action: Choice) -> Response:
        if action not in (*get_args(Choice), "undo"):
            abort(404)
        with session.turn():
            one = item(number)
            done = session.decide(one, action) if action in get_args(Choice) else session.undo(one)
            return jsonify(done=printable(done), subject=views.subject(one))

    @app.get(f"{root}/api/model")
    def model() -> Response:
        with session.turn():
            return jsonify(views.model(session))

    @app.errorhandler(SpamFilterError)
    def refuse(error: SpamFilterError) -> ResponseReturnValue:
        return jsonify(error=printable(str(error))), 409

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app
