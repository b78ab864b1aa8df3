"""Every character that a layout is said to have, replayed as a window would read it, through X's Compose table."""

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_void_p

import pytest

from streamasr.dictation.desktops.keymap import XKB_OFFSET, events_of, read_layouts, xkb
from streamasr.errors import StreamasrError

LAYOUTS = "bg br ch cz de de(neo) dk ee es fi fr fr(bepo) gb gr hr hu it lt lv mt nl pl pt ro ru se si sk ua us(intl)"
COMPOSING, COMPOSED = 1, 2


def call(name, result, *arguments):
    """Each argument is a C type and a value."""
    return ctypes.CFUNCTYPE(result, *arguments[::2])((name, xkb()))(*arguments[1::2])


@pytest.fixture(scope="module")
def compose():
    context = xkb().xkb_context_new(0)
    table = call("xkb_compose_table_new_from_locale", c_void_p, c_void_p, context, c_char_p, b"en_US.UTF-8", c_int, 0)
    if not table:
        pytest.skip("needs libx11-data")
    return context, call("xkb_compose_state_new", c_void_p, c_void_p, table, c_int, 0)


def replay(strokes, keymap, composer):
    state, text, buffer = xkb().xkb_state_new(keymap), "", ctypes.create_string_buffer(16)
    call("xkb_compose_state_reset", None, c_void_p, composer)
    for code, down in events_of(strokes):
        keysym = xkb().xkb_state_key_get_one_sym(state, code + XKB_OFFSET)
        if down and call("xkb_compose_state_feed", c_int, c_void_p, composer, c_uint32, keysym):
            status = call("xkb_compose_state_get_status", c_int, c_void_p, composer)
            if status == COMPOSED:
                call("xkb_compose_state_get_utf8", c_int, c_void_p, composer, c_char_p, buffer, c_size_t, 16)
                text += buffer.value.decode()
            elif status != COMPOSING:
                text += chr(xkb().xkb_keysym_to_utf32(keysym))
        xkb().xkb_state_update_key(state, code + XKB_OFFSET, down)
    xkb().xkb_state_unref(state)
    return text


@pytest.mark.parametrize("name", LAYOUTS.split())
def test_each_character_comes_from_its_strokes(compose, name):
    parts = {"keycodes": "evdev", "types": "complete", "compat": "complete", "symbols": f"pc+{name}+inet(evdev)"}
    text = (
        "xkb_keymap {" + "".join(f'xkb_{part} {{ include "{file}" }};' for part, file in parts.items()) + "};"
    ).encode()
    context, composer = compose
    keymap, (layout,) = xkb().xkb_keymap_new_from_string(context, text, 1, 0), read_layouts(text)
    assert len(layout.characters) > 90
    typed = {character: replay(strokes, keymap, composer) for character, strokes in layout.characters.items()}
    assert {wanted: got for wanted, got in typed.items() if wanted != got} == {}


def test_a_keymap_that_is_not_one_is_refused():
    with pytest.raises(StreamasrError, match="cannot be read"):
        read_layouts(b"junk")
