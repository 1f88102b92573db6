"""The proxy variables, read for each request. httpx's own reading fails as a whole on one entry that it dislikes."""

import ssl
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx


class ProxyTransport(httpx.BaseTransport):
    def __init__(self, verify: ssl.SSLContext) -> None:
        self._verify = verify
        self._transports: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = _proxy_for(request.url)
        if proxy not in self._transports:
            try:
                self._transports[proxy] = httpx.HTTPTransport(verify=self._verify, proxy=proxy)
            except (ValueError, httpx.InvalidURL):
                raise UnusableProxyError("") from None
        return self._transports[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


class UnusableProxyError(httpx.ProxyError):
    """The variable holds no http, https or socks5 URL."""


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or any(_covers(entry.strip().lower(), url) for entry in proxies.get("no", "").split(",")):
        return None
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY covers the URL.

    An entry is `*`, an address, a range, or a domain; the last may have a scheme or a port.
    """
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    domain = entry.removeprefix(f"{url.scheme}://").lstrip("*.")
    names = (url.host, url.netloc.decode())
    return entry == "*" or any(domain and f".{name}".endswith(f".{domain}") for name in names)
