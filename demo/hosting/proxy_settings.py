"""Makes the machine's outgoing proxy fit for a server that calls itself, as Gradio does."""

import os
from urllib.request import getproxies

from trainers.errors import UserError

_SCHEMES = ("http", "https", "socks5", "socks5h")


def bypass_proxy_for(host: str | None) -> None:
    """Everything else, such as a download, still goes through the proxy. Call it before importing Gradio."""
    settings = getproxies()
    proxies = {kind: settings[kind] for kind in ("http", "https", "all") if kind in settings}
    if not proxies or settings.get("no") == "*":
        return
    for kind, address in proxies.items():
        address = address.replace("socks://", "socks5://")  # as GNOME writes it
        if "://" in address and not address.lower().startswith(tuple(f"{name}://" for name in _SCHEMES)):
            raise UserError(f"{kind}_proxy has to be one of these kinds: {', '.join(_SCHEMES)}.")
        os.environ[f"{kind}_proxy"] = address  # with `no_proxy` set, the system's own settings are not read
    direct = [settings.get("no"), "localhost", "127.0.0.1", host and host.strip("[]")]
    os.environ["no_proxy"] = ",".join(filter(None, direct))
