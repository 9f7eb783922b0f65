"""Runs Whisper. Only the sandbox imports this, and what it sends is progress: a text's key and values."""

import io
import os
import shutil
from pathlib import Path
from typing import Any

import av
from faster_whisper import WhisperModel, decode_audio
from faster_whisper.vad import get_speech_timestamps
from filelock import FileLock
from huggingface_hub import hf_hub_download

from core.errors import Problem
from memory.search.download import PINNED, meter
from tools.sandbox import send
from tools.speech import LONGEST_MINUTES, weights

_RATE = 16_000
_SIZES = ("tiny", "base", "small")  # converted from OpenAI's weights; larger ones are fetched ready-made
_USUAL_LANGUAGES = ("ru", "en")
_SURE = 0.8  # needed for any other language, since short Russian is often taken for Polish or Ukrainian


def decode(data: bytes) -> Any:
    longest = LONGEST_MINUTES * 60
    try:
        with av.open(io.BytesIO(data), "r", metadata_errors="ignore") as container:
            declared = (container.duration or 0) / av.time_base
        audio = decode_audio(io.BytesIO(data), _RATE) if declared <= longest else None
    except (av.FFmpegError, IndexError, ValueError) as error:  # IndexError: a video without sound
        raise Problem("speech_damaged") from error
    if audio is None or len(audio) > longest * _RATE:
        raise Problem("speech_too_long", limit=LONGEST_MINUTES)
    return audio


def fetch(size: str, cache: Path) -> Path:
    """The model's folder. It appears only when whole, so a fetch that was stopped is taken up again."""

    def report(done: int, total: int) -> None:
        if total > 10:  # MB; only the weights are worth a progress line
            send("speech_download_progress", {"name": size, "done": done, "total": total})

    folder, scratch = cache / f"whisper-{size}", cache / f"whisper-{size}.partial"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "whisper.lock"):  # several data folders share one cache
        if not folder.exists():
            send("speech_downloading", {"model": size})
            model = f"openai/whisper-{size}"
            for name in weights.FILES:
                hf_hub_download(
                    model, name, revision=PINNED[model], local_dir=scratch, tqdm_class=meter(report)
                )
            (scratch / "converted").mkdir(exist_ok=True)
            weights.convert(scratch, scratch / "converted")
            (scratch / "converted").rename(folder)
        shutil.rmtree(scratch, ignore_errors=True)
    return folder


def load(name: str, cache: Path) -> Any:
    options = {"device": "cpu", "compute_type": "int8", "cpu_threads": min(os.cpu_count() or 1, 8)}
    try:
        try:
            return WhisperModel(name, local_files_only=True, **options)
        except (OSError, RuntimeError):  # not here yet, or only in part
            if Path(name).is_dir():
                raise
            if name in _SIZES:
                return WhisperModel(str(fetch(name, cache)), **options)
            send("speech_downloading", {"model": name})
            return WhisperModel(name, **options)
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise Problem("speech_model_unusable", model=name, reason=type(error).__name__) from error


def transcribe(recording: bytes, name: str, cache: Path) -> str:
    audio = decode(recording)
    if not len(audio) or not get_speech_timestamps(audio):  # Whisper would make something up
        return ""
    model = load(name, cache)
    options = {"vad_filter": True, "condition_on_previous_text": False}  # the second keeps it out of loops
    segments, heard = model.transcribe(audio, **options)
    if heard.language not in _USUAL_LANGUAGES and heard.language_probability < _SURE:
        language = max(_USUAL_LANGUAGES, key=dict(heard.all_language_probs).__getitem__)
        segments, _ = model.transcribe(audio, language=language, **options)
    said = []
    for segment in segments:
        said.append(segment.text)
        send("speech_progress", {"percent": min(100, round(100 * segment.end / heard.duration))})
    return " ".join(said)
