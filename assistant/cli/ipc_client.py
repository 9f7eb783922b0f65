"""Hands `zapiski ask`'s message to a running `serve`. It imports very little, so that it starts fast."""

import json
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress

from assistant.channels.ipc import SOCKET, fingerprint, line
from assistant.channels.terminal.output import Status, print_transcript
from assistant.settings import Settings
from assistant.user.incoming import LONGEST_MESSAGE
from core.events import Event, Failure, from_json
from core.texts import say
from core.transcript import Transcript

_GREETING_SECONDS = 3


class IpcClient:
    """One turn on a running `serve`. Closing it stops the turn."""

    def __init__(self, connection: socket.socket, settings: Settings) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")
        self._settings = settings

    @classmethod
    def open(cls, settings: Settings) -> "IpcClient | None":
        """None unless a `serve` with these settings agrees. Nothing of the message has been sent by then."""
        client = cls(socket.socket(socket.AF_UNIX), settings)
        with suppress(OSError):
            client._connection.settimeout(_GREETING_SECONDS)
            client._connection.connect(str(settings.home / SOCKET))
            client._connection.sendall(
                line({"settings": fingerprint(settings), "language": settings.language})
            )
            if client._lines.readline() == line(True):
                client._connection.settimeout(None)
                return client
        client.close()
        return None

    def send(self, text: str) -> None:
        with suppress(OSError):  # `turn` reports the broken connection
            self._connection.sendall(line(text))

    def turn(self) -> Iterator[Event]:
        try:
            yield from self._events()
        except (OSError, ValueError):
            # The message may be stored and paid for, so it is not for this process to answer it again.
            yield Failure(say("serve_gone", self._settings.language))

    def background(self) -> Iterator[Event]:
        with suppress(OSError, ValueError):  # unfinished work is resumed at the next start
            yield from self._events()

    def close(self) -> None:
        self._lines.close()
        self._connection.close()

    def _events(self) -> Iterator[Event]:
        while fields := json.loads(self._lines.readline()):
            yield from_json(fields)


def ask(settings: Settings, text: str) -> bool:
    """Have `serve` answer, and wait for its background work. False if there is none to do it."""
    if len(text) > LONGEST_MESSAGE or not (client := IpcClient.open(settings)):
        return False
    status = Status()
    try:
        client.send(text)
        transcript = _on_screen(client) if sys.stdout.isatty() else _plainly(client, status)
        for event in client.background():
            status(event)
    finally:
        status.clear()
        client.close()
    if transcript.failure:
        raise SystemExit(1)
    return True


def _on_screen(client: IpcClient) -> Transcript:
    from assistant.channels.terminal.render import live_turn  # while the model is already at work

    with live_turn() as view:
        for event in client.turn():
            view.add(event)
    return view.transcript


def _plainly(client: IpcClient, status: Status) -> Transcript:
    transcript = Transcript()
    for event in client.turn():
        transcript.add(event)
        status.show_progress(event)
    status.clear()
    print_transcript(transcript)
    return transcript
