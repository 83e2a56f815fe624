"""Drives the console as a user would, and stands a proxy in front of it."""

import http.client
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
OF_A_USER = ("Memories", "Search", "Conversations", "Turn", "Profile", "Tools", "Review")


def address(root, screen, scope=None, **params):
    ids = {"user": scope.ids.user_id, "model": scope.ids.model_id} if scope else {}
    return f"{root}/#/{screen}?{urlencode(ids | params)}"


def says(text, role="user", **more):
    return {"role": role, "content": text, **more}


def go(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen, exact=True).press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(screen)
    settled(page)


def settled(page):
    expect(page.locator("main .panel").first).to_be_attached()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def enter(within, label, text):
    field = within.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def record(within, text):
    return within.get_by_role("article").filter(has_text=text).first


def sign_in(page, secret):
    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    page.keyboard.type(secret + "\n")


class Proxy(ThreadingHTTPServer):
    """Serves one server under /memory/, or an error page of its own while `is_broken`."""

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target, self.is_broken = url.removeprefix("http://"), False
        self.url = f"http://127.0.0.1:{self.server_port}/memory"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.startswith("/memory/"):
            return self.send_error(404)
        if self.server.is_broken:
            return self.send_error(502)
        with closing(http.client.HTTPConnection(self.server.target)) as onward, suppress(OSError):
            onward.request(self.command, self.path.removeprefix("/memory"), body, self.headers)
            reply = onward.getresponse()
            self.send_response(reply.status)
            for name, value in reply.getheaders():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            while piece := reply.read1():
                self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        pass
