"""The container's health check: `python -m service.probe` exits 0 if /healthz answers 200."""

import sys
from http.client import HTTPConnection

from service.settings import load_settings

if __name__ == "__main__":
    settings = load_settings()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    connection = HTTPConnection(host, settings.port, timeout=10)
    try:
        connection.request("GET", "/healthz")
        response = connection.getresponse()
    except OSError as error:
        sys.exit(f"no answer: {error}")
    print(response.read().decode())
    sys.exit(response.status != 200)
