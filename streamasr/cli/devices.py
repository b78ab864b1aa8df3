from argparse import Namespace

from streamasr.audio.microphone import TRY_THE_SAMPLE, input_devices


def run(_: Namespace) -> None:
    devices = input_devices()
    for device in devices:
        default = ", default" if device.default else ""
        print(f"{device.number}: {device.name} ({device.rate} Hz, {device.channels} channels{default})")
    if not devices:
        print(f"No microphone was found. {TRY_THE_SAMPLE}")
