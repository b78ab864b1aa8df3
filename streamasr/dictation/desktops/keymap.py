"""Which keys give which characters, by libxkbcommon's reading of a keymap. Codes are Linux's, for keys' positions."""

import ctypes
import unicodedata
from ctypes import c_char_p, c_int, c_uint32, c_void_p
from functools import cache, lru_cache
from typing import NamedTuple

from streamasr.dictation.keys import Chord
from streamasr.errors import StreamasrError

Stroke = tuple[int, ...]
"""Keys that go down in order, and come up in reverse."""
XKB_OFFSET = 8
KEYPAD = {55, *range(71, 84), 96, 98, 117, 118, 121}
"""What these give depends on Num Lock."""
CODES = [code for code in (100, *range(1, 84), *range(85, 128), 84) if code not in KEYPAD]
"""The keys of an ordinary keyboard. Right Alt comes first, since 84, which is also AltGr, is on no real one."""
ACCENTS = {
    "dead_grave": "\u0300`",
    "dead_acute": "\u0301'",
    "dead_circumflex": "\u0302^",
    "dead_tilde": "\u0303~",
    "dead_macron": "\u0304",
    "dead_breve": "\u0306",
    "dead_abovedot": "\u0307",
    "dead_diaeresis": '\u0308"',
    "dead_abovering": "\u030a",
    "dead_doubleacute": "\u030b",
    "dead_caron": "\u030c",
    "dead_cedilla": "\u0327",
    "dead_ogonek": "\u0328",
}
"""The combining mark of each dead key, and then what it gives before a space."""
FUNCTIONS = {
    "xkb_context_new": (c_void_p, [c_int]),
    "xkb_context_unref": (None, [c_void_p]),
    "xkb_keymap_new_from_string": (c_void_p, [c_void_p, c_char_p, c_int, c_int]),
    "xkb_keymap_unref": (None, [c_void_p]),
    "xkb_keymap_num_layouts": (c_uint32, [c_void_p]),
    "xkb_state_new": (c_void_p, [c_void_p]),
    "xkb_state_unref": (None, [c_void_p]),
    "xkb_state_update_mask": (c_int, [c_void_p, *[c_uint32] * 6]),
    "xkb_state_update_key": (c_int, [c_void_p, c_uint32, c_int]),
    "xkb_state_key_get_one_sym": (c_uint32, [c_void_p, c_uint32]),
    "xkb_keysym_from_name": (c_uint32, [c_char_p, c_int]),
    "xkb_keysym_to_utf32": (c_uint32, [c_uint32]),
}
TEXT_FORMAT = KEY_DOWN = 1
LOCK_MASK = 2


class Layout(NamedTuple):
    keys: dict[int, Stroke]
    """The simplest stroke for each keysym."""
    characters: dict[str, tuple[Stroke, ...]]


@cache
def xkb() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libxkbcommon.so.0")
    except OSError as error:
        raise StreamasrError("libxkbcommon is not installed") from error
    for name, (result, arguments) in FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def keysym(name: str) -> int:
    return xkb().xkb_keysym_from_name(name.encode(), 0)


def keys_under(held: Stroke, keymap: int, group: int, caps_lock: bool) -> dict[int, Stroke]:
    state = xkb().xkb_state_new(keymap)
    xkb().xkb_state_update_mask(state, 0, 0, LOCK_MASK * caps_lock, 0, 0, group)
    for code in held:
        xkb().xkb_state_update_key(state, code + XKB_OFFSET, KEY_DOWN)
    keys = {xkb().xkb_state_key_get_one_sym(state, code + XKB_OFFSET): (*held, code) for code in reversed(CODES)}
    xkb().xkb_state_unref(state)
    return keys


def characters_of(keys: dict[int, Stroke]) -> dict[str, tuple[Stroke, ...]]:
    """Programs differ in what dead keys compose, so only what they share is used: one accent on a letter."""
    plain = {chr(point): (stroke,) for symbol, stroke in keys.items() if (point := xkb().xkb_keysym_to_utf32(symbol))}
    composed: dict[str, tuple[Stroke, ...]] = {}
    for name, accent in ACCENTS.items():
        mark, alone = accent[0], accent[1:]
        if dead := keys.get(keysym(name)):
            composed |= dict.fromkeys(alone, (dead, *plain[" "]))
            for base, strokes in plain.items():
                if base.lower() != base.upper() and unicodedata.is_normalized("NFD", base):
                    composed[unicodedata.normalize("NFC", base + mark)] = dead, *strokes
    return {character: strokes for character, strokes in composed.items() if len(character) == 1} | plain


def read_layout(keymap: int, group: int, caps_lock: bool) -> Layout:
    keys = keys_under((), keymap, group, caps_lock)
    shift, altgr = (keys.get(keysym(name), ()) for name in ("Shift_L", "ISO_Level3_Shift"))
    for held in shift, altgr, altgr + shift:
        keys = keys_under(held, keymap, group, caps_lock) | keys
    return Layout(keys, characters_of(keys))


@lru_cache(4)
def read_layouts(text: bytes, caps_lock: bool = False) -> list[Layout]:
    """Return each of the layouts that the user can switch between."""
    context = xkb().xkb_context_new(0)
    keymap = xkb().xkb_keymap_new_from_string(context, text, TEXT_FORMAT, 0)
    xkb().xkb_context_unref(context)
    if not keymap:
        raise StreamasrError("the compositor's keymap cannot be read")
    layouts = [read_layout(keymap, group, caps_lock) for group in range(xkb().xkb_keymap_num_layouts(keymap))]
    xkb().xkb_keymap_unref(keymap)
    return layouts


def chord_stroke(chord: Chord, layout: Layout, others: list[Layout]) -> Stroke:
    """Where a layout has no Latin letters, programs take shortcuts from the first that has, or else from the US one."""
    strokes = [
        next(filter(None, (each.keys.get(keysym(key.keysym)) for each in (layout, *others))), (key.code,))
        for key in chord.keys
    ]
    return tuple(dict.fromkeys(code for stroke in strokes for code in stroke))


def events_of(strokes: list[Stroke]) -> list[tuple[int, bool]]:
    """Return each key's code, and whether it goes down."""
    return [(code, down) for stroke in strokes for down in (True, False) for code in stroke[:: 1 if down else -1]]
