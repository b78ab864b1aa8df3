import threading

import pytest
import zmq

from streamasr import addresses
from streamasr.addresses import default_endpoint
from streamasr.client import Client
from streamasr.client.connection import present_key
from streamasr.client.remote import RemoteStream
from streamasr.daemon.server import Daemon
from streamasr.daemon.sockets import bound, needs_key
from streamasr.errors import StreamasrError
from streamasr.keys import admit, listing
from streamasr.protocol import Final
from streamasr.settings import Settings
from tests.support import SAYS_SECOND, pcm


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]", "eth0", "192.0.2.1", "127.0.0.1.example"])
def test_only_loopback_addresses_pass_with_no_keys(host):
    with pytest.raises(StreamasrError, match="no authentication"):
        needs_key(f"tcp://{host}:5555", secure=False)


def test_a_port_in_use_is_refused():
    with bound(zmq.PUB, "tcp://localhost:*") as socket:
        taken = socket.get_string(zmq.LAST_ENDPOINT)
        with pytest.raises(StreamasrError, match="in use"), bound(zmq.PUB, taken):
            pass


def test_a_file_in_the_way_is_left_alone(runtime):
    (runtime / "notes").write_text("mine")
    with pytest.raises(StreamasrError, match="not a socket"), bound(zmq.PUB, f"ipc://{runtime}/notes"):
        pass
    assert (runtime / "notes").read_text() == "mine"


def test_a_runtime_folder_that_is_a_link_is_refused(runtime, tmp_path):
    (runtime / "streamasr").symlink_to(tmp_path)
    with pytest.raises(StreamasrError, match="is a link"):
        default_endpoint("pub")


@pytest.mark.parametrize("port", ["99999", "40000x"])
def test_a_mistyped_port_is_not_taken_for_another(port):
    with pytest.raises(StreamasrError, match="bad address"), bound(zmq.PUB, f"tcp://127.0.0.1:{port}"):
        pass


def test_keys_are_admitted_again_after_their_list_could_not_be_read(runtime):
    key = admit("kitchen", runtime / "kitchen.key")
    with bound(zmq.PULL, "tcp://127.0.0.1:*", secure=True) as server, zmq.Context() as context:

        def gets_in():
            with context.socket(zmq.PUSH) as client:
                client.linger, endpoint = 0, server.get_string(zmq.LAST_ENDPOINT)
                present_key(client, endpoint, str(key))
                client.connect(endpoint)
                client.send(b"")
                return bool(server.poll(1000))

        listing("gone").symlink_to("nowhere")
        assert not gets_in()
        listing("gone").unlink()
        assert gets_in()


def test_a_subscription_longer_than_any_topic_is_not_kept():
    with bound(zmq.XPUB, "tcp://127.0.0.1:*") as pub, zmq.Context() as context:

        def arrives(prefix):
            with context.socket(zmq.SUB) as client:
                client.linger = 0
                client.subscribe(prefix)
                client.connect(pub.get_string(zmq.LAST_ENDPOINT))
                return bool(pub.poll(500))

        assert not arrives(bytes(2000))
        assert arrives(b"final")


def test_without_ipc_only_the_users_own_clients_read_the_default_ports(monkeypatch, free_ports):
    monkeypatch.setattr(addresses, "HAS_IPC", False)
    for name, port in zip(addresses.LOOPBACK_ENDPOINTS, free_ports(3), strict=True):
        monkeypatch.setitem(addresses.LOOPBACK_ENDPOINTS, name, f"tcp://127.0.0.1:{port}")
    settings = Settings(model="sphinx", microphone=False, streams="local")
    with Daemon(lambda: settings) as daemon, zmq.Context() as context, context.socket(zmq.SUB) as stranger:
        stranger.linger = 0
        stranger.subscribe("")
        stranger.connect(daemon.endpoints["pub"])
        (server := threading.Thread(target=daemon.serve)).start()
        try:
            events = Client(settings.pub, settings.control, key=settings.key).events("final", "status")
            next(event for event in events if getattr(event, "state", "") == "listening")
            with RemoteStream("local", publish=True) as stream:
                stream.feed(pcm(SAYS_SECOND))
                stream.close()
            assert "computer" in next(event for event in events if isinstance(event, Final)).text
            assert not stranger.poll(200)
        finally:
            daemon.listener.stop()
            server.join()
