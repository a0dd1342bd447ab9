"""Fixtures for the servers that .ci/with-servers starts. Without them, their tests are skipped."""

import os
import secrets
import select
import socket
import socketserver
import threading
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

LOOPBACK = "127.0.0.1"
NEEDS = {"postgres": "BACKCHECK_TEST_POSTGRES", "bucket": "BACKCHECK_TEST_S3"}


def pytest_configure():
    """No test, nor any process that it starts, may find real keys or ask another host for some."""
    s3 = urlsplit(os.environ.get("BACKCHECK_TEST_S3", f"http://none:none@{LOOPBACK}:0"))
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_", "PG"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://{s3.hostname}:{s3.port}",
        AWS_ACCESS_KEY_ID=s3.username,
        AWS_SECRET_ACCESS_KEY=s3.password,
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_MAX_ATTEMPTS="1",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if NEEDS.keys() & set(getattr(item, "fixturenames", ())):
            item.add_marker("server")
        if item.get_closest_marker("server") and not set(NEEDS.values()) <= set(os.environ):
            item.add_marker(pytest.mark.skip("needs PostgreSQL and S3 servers: make test-servers"))


@pytest.fixture
def postgres():
    """An empty database: its `url`, and a `connection` that commits every statement."""
    import psycopg

    server, name = urlsplit(os.environ[NEEDS["postgres"]]), f"shop_{secrets.token_hex(4)}"
    with psycopg.connect(server.geturl(), autocommit=True) as admin:
        admin.execute(f"create database {name}")
    url = server._replace(path=f"/{name}").geturl()
    with psycopg.connect(url, autocommit=True) as connection:
        yield SimpleNamespace(
            url=url, connection=connection, password=server.password, port=server.port
        )


@pytest.fixture
def bucket():
    """An empty bucket: its `url`, and a `store` to look into it with."""
    from s3fs import S3FileSystem

    store = S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    store.mkdir(name := f"shop-{secrets.token_hex(4)}")
    port = urlsplit(os.environ[NEEDS["bucket"]]).port
    yield SimpleNamespace(url=f"s3://{name}", name=name, store=store, port=port)
    S3FileSystem.clear_instance_cache()  # a client keeps the keys and endpoint that it started with
    store.rm(name, recursive=True)


@pytest.fixture
def frayed():
    """Gives a port that leads to another, and cuts each connection after so many bytes."""

    def open_port(port, limit):
        class Relay(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError), socket.create_connection((LOOPBACK, port)) as server:
                    other, left = {self.request: server, server: self.request}, limit
                    while left:
                        ready = select.select(list(other), [], [])[0][0]
                        if not (data := ready.recv(min(left, 2**16))):
                            return
                        other[ready].sendall(data)
                        left -= len(data)

        relay = stack.enter_context(socketserver.ThreadingTCPServer((LOOPBACK, 0), Relay))
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        stack.callback(relay.shutdown)
        return relay.server_address[1]

    with ExitStack() as stack:
        yield open_port
