"""Serve the live page to this machine alone."""

import asyncio
import errno
import logging
import socket
from collections.abc import Callable

from bokeh.application import Application
from bokeh.application.handlers.function import FunctionHandler
from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings as bokeh_settings
from tornado import web
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.routing import AnyMatches, Matcher, Rule, RuleRouter

from analytic import InputError
from compare.explore.jobs import Workers
from compare.explore.page import Page
from compare.explore.settings import Settings
from compare.inputs.tables.table import Labels

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """A socket on the loopback address; port 0 takes a free one. Raises InputError."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        why = "in use" if error.errno == errno.EADDRINUSE else "not open to you"
        remedy = "choose another with --port N, or any free one with --port 0"
        raise InputError(f"port {port} is {why}: {remedy}") from None
    listener.setblocking(False)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # small updates leave at once
    return listener


class OwnOrigin(Matcher):
    """Requests that are addressed to this server by name, and come from no other site's page."""

    def __init__(self, hosts: list[str]) -> None:
        self.origins = [f"http://{host}".removesuffix(":80") for host in hosts]

    def match(self, request: HTTPServerRequest) -> dict[str, object] | None:
        """Tornado's answer: {} lets the request through, and None leaves it to be refused."""
        addressed = f"http://{request.host}"
        if addressed in self.origins and request.headers.get("Origin", addressed) in self.origins:
            return {}
        return None


async def serve(
    listener: socket.socket, start: Settings, labels: Labels, announce: Callable[[str], None]
) -> None:
    """Serve until cancelled. Each tab gets a page of its own; `announce` gets the address."""
    port = listener.getsockname()[1]
    hosts = [f"{LOOPBACK}:{port}", f"localhost:{port}"]
    # Set here so that no BOKEH_ variable in the environment can send the browser to a CDN.
    bokeh_settings.resources.set_value("server")
    bokeh_settings.allowed_ws_origin.set_value(hosts)
    logging.getLogger("bokeh").setLevel(logging.ERROR)  # it warns whenever a busy tab is closed
    workers = Workers()

    def open_page(document: Document) -> None:
        Page(document, start, labels, workers).withdraw_when_closed()

    pages = BokehTornado(Application(FunctionHandler(open_page)), extra_websocket_origins=hosts)
    refusal = web.Application([(r".*", web.ErrorHandler, {"status_code": 403})])
    http = HTTPServer(RuleRouter([Rule(OwnOrigin(hosts), pages), Rule(AnyMatches(), refusal)]))
    http.add_socket(listener)
    try:
        BaseServer(IOLoop.current(), pages, http).start()
        announce(f"http://{hosts[0]}/")
        await asyncio.Event().wait()
    finally:
        http.stop()
        workers.close()
