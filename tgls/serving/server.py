"""The server's life: binding, the threads beside the event loop, and the drain."""

import asyncio
import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

import uvicorn

from tgls.errors import UserError
from tgls.serving import limits
from tgls.serving.app import build_app
from tgls.serving.batching import RequestQueue
from tgls.serving.log import log
from tgls.serving.metrics import Metrics
from tgls.serving.source import Source

# Longer than load balancers keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75
GRACE_SECONDS = 2


def bind(host: str, port: int) -> socket.socket:
    """Binds the port, to find a taken one before a model loads. `listen` then opens it."""
    listener = None
    try:
        family, kind, protocol, _, address = min(  # IPv4 first, for a name that has both
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0]
        )
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        raise _cannot_listen(host, port, error) from None
    return listener


def listen(listener: socket.socket) -> None:
    """Starts to listen. It can fail, since two servers that start together can both bind."""
    try:
        listener.listen()
    except OSError as error:
        host, port = listener.getsockname()[:2]
        raise _cannot_listen(host, port, error) from None


def _cannot_listen(host: str, port: int, error: Exception) -> UserError:
    return UserError(
        f'Cannot listen on "{host}", port {port}: {error}.\nChoose another --host or --port.'
    )


class Server(uvicorn.Server):
    """Serves from `run([listener])` until a signal comes or `should_exit` is set."""

    def __init__(
        self,
        source: Source,
        listener: socket.socket,
        token: str | None,
        deadline: float | None = None,
    ) -> None:
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        is_local = ip_address(host).is_loopback
        if not is_local and not token:
            log.warning("Anyone who can reach %s may use the model. Set TGLS_TOKEN.", self.url)
        self._source, self._stop = source, threading.Event()
        self._follower = threading.Thread(target=source.follow, args=[self._stop], daemon=True)
        self._model_thread = ThreadPoolExecutor(1, "model")
        metrics = Metrics(source)
        self._batcher = RequestQueue(source, metrics, self._model_thread)
        logging.getLogger("uvicorn.access").disabled = True  # A path may hold the user's text.
        config = uvicorn.Config(
            build_app(
                source, self._batcher, metrics, token=token, is_local=is_local, deadline=deadline
            ),
            log_config=None,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=limits.DRAIN_SECONDS + GRACE_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._follower.start()
        print(f"Serving {self._source.current} at {self.url}", flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("Stopping, once the requests in hand are answered.")
        self._stop.set()
        asyncio.get_running_loop().call_later(limits.DRAIN_SECONDS, self._batcher.close)
        await super().shutdown(sockets)

    def join(self) -> bool:
        """Waits a moment for the threads. False if a batch, a download or a load is still going."""
        closer = threading.Thread(target=self._model_thread.shutdown, daemon=True)
        closer.start()
        for thread in (closer, self._follower):
            thread.join(GRACE_SECONDS)
        return not closer.is_alive() and not self._follower.is_alive()
