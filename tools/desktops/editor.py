"""A GTK window that keeps its text in a file, and makes a second file once it has the focus."""

import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk  # noqa: E402

path = Path(sys.argv[1])
window, view = Gtk.Window(title=path.name), Gtk.TextView()
view.get_buffer().connect("changed", lambda buffer: path.write_text(buffer.props.text, "utf-8"))
view.connect("focus-in-event", lambda *_: path.touch())
window.add(view)
window.show_all()
Gtk.main()
