import io
import sys

import pytest
from PIL import Image

from assistant.user.incoming import Attachment
from core import messages
from core.errors import Problem
from core.providers import Endpoint
from core.providers.registry import connect
from tests.harness import Script
from tests.standins import Fail, OpenAI
from tools import pictures

RECEIPT = "A receipt from a bakery: rye bread, 84 roubles."


def saved(picture, kind="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def opened(image):
    return Image.open(io.BytesIO(image.jpeg))


PHOTO = Attachment("photo", "photo.jpg", saved(Image.new("RGB", (1280, 960), "red")))


@pytest.fixture
def openai():
    with OpenAI() as server:
        yield server
    assert server.refused == []


@pytest.mark.parametrize("vendor", ["anthropic", "openai"])
async def test_a_photo_is_seen_once_and_remembered_as_a_description(start, model, openai, vendor):
    more = {}
    if vendor == "openai":
        model = Script(openai)
        more = {"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": openai.key, "OPENAI_BASE_URL": openai.url}
    model.seeing = RECEIPT
    bot = start(**more)
    for _ in range(2):
        assert (await bot.say("Сколько стоил хлеб?", attachments=(PHOTO,), key="telegram:1")).answer == "OK"
    await bot.say("А где это было?")
    [look] = [call for call in model.server.calls if call.images]
    assert look.model in ("claude-haiku-5-5", "gpt-6-luna") and look.images[0].size == (1280, 960)
    assert "Сколько стоил хлеб?" in look.last_user and "Write in Russian" in look.system
    assert f"<attached>\n[Attached photo]\n{RECEIPT}" in model.last.text
    assert not any(RECEIPT in call.text for call in model.calls("facts"))
    assert RECEIPT in (await bot.memory.recall.search("bakery receipt", 500)).text


async def test_the_image_counts_against_the_cap_before_it_is_sent(start, model):
    model.seeing = RECEIPT
    # The prompt and the answer come to $0.0006, and this image to $0.0003 more.
    reply = await start(ZAPISKI_DAILY_CAP="0.0008").say("", attachments=(PHOTO,))
    assert "could not look" in reply.failure and model.server.calls == []
    dot = Attachment("photo", "dot.jpg", saved(Image.new("RGB", (28, 28))))
    await start(ZAPISKI_DAILY_CAP="0.0008").say("", attachments=(dot,))
    assert len(model.calls("seeing")) == 1


async def test_a_model_that_cannot_see_is_named_as_the_cause(start, model):
    bot = start()
    answers = [
        Fail(400, message="Invalid content type. image_url is only supported by certain models."),
        Fail(404, message="No endpoints found that support image input"),
        Fail(500, message="image input is not supported - hint: you may need to provide the mmproj"),
        "NO_IMAGE",
    ]
    for answer in answers:
        model.seeing = answer
        assert (
            "cannot see images: set ZAPISKI_HELPER_MODEL" in (await bot.say("", attachments=(PHOTO,))).failure
        )
    assert len(model.server.calls) == len(answers)


async def test_an_album_keeps_its_order_and_survives_a_damaged_picture(start, model):
    model.seeing = lambda call: f"It is {call.images[0].width} wide."
    cut = Attachment("photo", "photo.jpg", PHOTO.data[:2000])
    as_file = Attachment("document", "shot.PNG", saved(Image.new("RGB", (300, 200)), "PNG"))
    reply = await start().say("", attachments=(PHOTO, cut, as_file))
    assert "The picture is damaged" in str(reply) and reply.answer == "OK"
    assert model.last.text.index("1280 wide") < model.last.text.index("300 wide")


async def test_an_image_survives_the_joining_of_two_user_messages(openai):
    provider = connect(Endpoint("OpenAI", "openai", openai.url, openai.key, ""))
    images = pictures.prepare(PHOTO.data, 100)
    turns = messages.Message("user", "One"), messages.Message("user", "Two", images=images)
    await provider.stream("llava", {}, messages.Request(("",), turns), messages.Usage(), lambda text: None)
    await provider.close()
    assert openai.calls[0].last_user == "One\nTwo" and len(openai.calls[0].images) == 1


def test_a_camera_file_is_turned_upright_shrunk_and_stripped_of_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "at home"  # lying on its side; a description
    [image] = pictures.prepare(saved(Image.new("RGB", (4000, 3000)), exif=exif, comment="at home"), 9000)
    assert opened(image).size == (image.width, image.height) == (1176, 1568)
    assert b"at home" not in image.jpeg and not opened(image).getexif()


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "grey"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", 255),
        ("LA", (0, 0), "PNG", 255),
        ("I;16", 32768, "PNG", 128),
        ("CMYK", (0, 0, 0, 255), "JPEG", 0),
        ("1", 1, "TIFF", 255),
        ("L", 90, "GIF", 90),
        ("RGB", (90, 90, 90), "WEBP", 90),
        ("RGB", (90, 90, 90), "AVIF", 90),
    ],
)
def test_each_kind_of_picture_keeps_its_look(mode, colour, kind, grey):
    [image] = pictures.prepare(saved(Image.new(mode, (40, 30), colour), kind), 9000)
    assert opened(image).convert("L").getpixel((5, 5)) == pytest.approx(grey, abs=3)


def test_a_long_screenshot_is_cut_into_legible_strips_and_a_small_budget_is_kept():
    long = saved(Image.new("L", (700, 6000)), "PNG")
    strips = pictures.prepare(long, 12_000)
    assert [strip.width for strip in strips] == [700] * 4 and sum(s.height for s in strips) > 6000
    assert sum(strip.size() for strip in pictures.prepare(long, 700)) < 850


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit on memory")
async def test_a_large_picture_is_shrunk_without_a_second_copy_or_else_refused(monkeypatch):
    picture = Image.new("RGBA", (9500, 2600))  # 94 MB
    picture.paste("black", (0, 1300, 9500, 2600))
    data = saved(picture, "PNG", compress_level=1)
    monkeypatch.setattr(pictures, "MEMORY_MB", 180)
    [image] = await pictures.prepare_safely(data, 9000)
    assert opened(image).size == (image.width, image.height) == (1568, 429)
    assert [opened(image).convert("L").getpixel((700, y)) for y in (200, 230)] == [255, 0]
    monkeypatch.setattr(pictures, "MEMORY_MB", 90)
    with pytest.raises(Problem, match="too much memory"):
        await pictures.prepare_safely(data, 9000)


def test_pictures_that_cannot_be_opened_are_told_apart(monkeypatch):
    monkeypatch.setattr(pictures, "MEGAPIXELS", 1)
    for data, sentence in (
        (PHOTO.data, "1 megapixels"),
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"<svg/>", "damaged"),
    ):
        with pytest.raises(Problem, match=sentence):
            pictures.prepare(data, 9000)
