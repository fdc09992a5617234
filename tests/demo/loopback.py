"""Small servers on loopback that stand for what surrounds a hosted page."""

import http.client
import http.server
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class QuietHandler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(handler):
    """Yields the port."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def proxy_to(url, host=None):
    """As nginx with only `proxy_pass`: HTTP/1.0, no header added, and the app's own Host, or `host`."""

    class Upstream(http.client.HTTPConnection):
        _http_vsn, _http_vsn_str = 10, "HTTP/1.0"

    class Proxy(QuietHandler):
        def do_GET(self):
            address, body = urlsplit(url).netloc, self.rfile.read(int(self.headers["Content-Length"] or 0))
            headers = {name.title(): value for name, value in self.headers.items()}
            upstream = Upstream(address)
            with suppress(OSError):
                upstream.request(
                    self.command, self.path, body, headers | {"Host": host or address, "Connection": "close"}
                )
                reply = upstream.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                while piece := reply.read1():
                    self.wfile.write(piece)
            upstream.close()

        do_POST = do_GET

    return serving(Proxy)


def hub_around(url):
    """Shows `url` in a frame, and passes its own query and hash in, as the Hub does with a Space."""

    class Hub(QuietHandler):
        def do_GET(self):
            frame = '<iframe allow="clipboard-write" style="width: 100%; height: 95vh"></iframe>'
            script = f"document.querySelector('iframe').src = '{url}' + location.search + location.hash"
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f"{frame}<script>{script}</script>".encode())

    return serving(Hub)
