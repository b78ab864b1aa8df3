// Prints a daemon's finals. Run `npm install` here, then pass the `pub` that `streamasr ctl status` shows.
import { decode } from "@msgpack/msgpack";
import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.connect(process.argv[2]);
socket.subscribe("final");
for await (const [, body] of socket) console.log(decode(body).text);
