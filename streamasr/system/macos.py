"""What macOS permits, and which of its modifier keys are down."""

import ctypes
from ctypes import c_bool, c_char_p, c_long, c_uint64, c_void_p

from streamasr.errors import StreamasrError

HARDWARE_STATE = 1
RESTRICTED, DENIED = 1, 2
ADVICE = (
    "in System Settings, under Privacy & Security, {}, turn on the program that runs streamasr "
    "(your terminal, or Python for the service), and start it again"
)


def framework(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(f"/System/Library/Frameworks/{name}.framework/{name}")


def check_accessibility() -> None:
    trusted = framework("ApplicationServices").AXIsProcessTrusted
    trusted.restype = c_bool
    if not trusted():
        raise StreamasrError(f"macOS has not given the Accessibility permission: {ADVICE.format('Accessibility')}")


def check_microphone() -> None:
    """Once refused, a program gets silence and no error. One that has not asked yet is asked as it first records."""
    objc = ctypes.CDLL("/usr/lib/libobjc.A.dylib")
    audio = c_void_p.in_dll(framework("AVFoundation"), "AVMediaTypeAudio")
    for lookup in objc.objc_getClass, objc.sel_registerName:
        lookup.restype, lookup.argtypes = c_void_p, [c_char_p]
    objc.objc_msgSend.restype, objc.objc_msgSend.argtypes = c_long, [c_void_p] * 3
    method = objc.sel_registerName(b"authorizationStatusForMediaType:")
    if objc.objc_msgSend(objc.objc_getClass(b"AVCaptureDevice"), method, audio) in (RESTRICTED, DENIED):
        raise StreamasrError(f"macOS has not given the Microphone permission: {ADVICE.format('Microphone')}")


def keyboard_flags() -> int:
    flags = framework("CoreGraphics").CGEventSourceFlagsState
    flags.restype = c_uint64
    return flags(HARDWARE_STATE)
