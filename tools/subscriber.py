"""Prints a daemon's finals with nothing but pyzmq and msgpack. Pass the `pub` that `streamasr ctl status` shows."""

import sys

import msgpack
import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1])
socket.subscribe("final")
while True:
    topic, body = socket.recv_multipart()
    print(msgpack.unpackb(body)["text"], flush=True)
