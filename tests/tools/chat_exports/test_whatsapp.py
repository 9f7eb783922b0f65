import pytest

from core.errors import Problem
from tests.tools.journal.keeping import zipped

ANDROID = """\
21.03.2025, 08:10 - Сообщения и звонки защищены сквозным шифрованием.
21.03.2025, 08:10 - Оля изменил(-а) тему на "Дача: май"
21.03.2025, 08:11 - Оля: План такой: едем в субботу

22.03.2025 10:00 - электричка
[20.03.2025, 09:00:00] Дед: возьмите лопату
21.03.2025, 08:12 - Пётр: <Без медиафайлов>
21.03.2025, 08:12 - Пётр: \u200eIMG-20250321-WA0002.jpg (файл добавлен)
Вот забор
21.03.2025, 08:13 - Оля: Данное сообщение удалено
21.03.2025, 08:13 - Оля: null
21.03.2025, 08:14 - Пётр: Буду в семь <Сообщение изменено>
21.03.2025, 08:15 - Оля: Ага
21.03.2025, 08:15 - Оля: Ага
"""
IPHONE = (
    "[3/21/25, 8:10:05\u202fAM] Olya: \u200eMessages and calls are end-to-end encrypted.\r\n"
    "\u200e[3/21/25, 8:11:00\u202fAM] Olya: \u200eBild weggelassen\r\n"
    "\u200e[3/21/25, 8:11:30\u202fAM] Olya: The fence \u200e<attached: 00000003-PHOTO.jpg>\r\n"
    "[3/21/25, 8:12:00\u202fAM] Olya: \u200eVoice call, \u200e2 min\r\n"
    "[3/21/25, 8:13:00\u202fAM] Olya:\r\n"
    "[3/21/25, 8:14:00\u202fPM] ~\u202fPete: At seven\nor so \u200e<This message was edited>\r\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_android(read, encoding):
    chat = read(ANDROID.encode(encoding), me="петр")
    assert chat.texts == [
        "План такой: едем в субботу\n\n22.03.2025 10:00 - электричка\n"
        "[20.03.2025, 09:00:00] Дед: возьмите лопату",
        "Вот забор",
        "Буду в семь",
        "Ага",
        "Ага",
    ]
    assert chat.speakers == [("other", "Оля"), *[("user", "Пётр")] * 2, *[("other", "Оля")] * 2]
    assert len(set(chat.keys)) == 5 and not chat.state.bad


def test_an_iphones_zip_is_named_after_the_other_side(read):
    files = {"_chat.txt": IPHONE, "list.txt": "Milk", "form.json": "{}", "sent.zip": "damaged"}
    chat = read(zipped(files), "WhatsApp Chat - Olya.zip")
    assert chat.texts == ["The fence", "At seven\nor so"]
    assert chat.speakers == [("other", "Olya"), ("user", "Pete")]
    assert chat.records[0].title == "WhatsApp Chat - Olya"


@pytest.mark.parametrize(
    ("stamp", "clock"),
    [
        ("21/03/2025, 19:05 - ", "19:05"),
        ("3/21/25, 7:05\u202fPM - ", "19:05"),
        ("3/21/25, 12:05 AM - ", "00:05"),
        ("21/3/2025, 12:05 p.\xa0m. - ", "12:05"),
        ("21/03/25 19.05 - ", "19:05"),
        ("21-03-2025 19:05 - ", "19:05"),
        ("2025-03-21, 7:05 p.m. - ", "19:05"),
        ("21.3.2025 klo 19.05 - ", "19:05"),
        ("21.03.25, 7:05 abends - ", "19:05"),
        ("21.03.2025, 1:05 ночи - ", "01:05"),
        ("21.03.2025, 1:05 дня - ", "13:05"),
        ("2025/3/21 下午7:05 - ", "19:05"),
        ("2025. 3. 21. 오후 7:05 - ", "19:05"),
        ("\u200f٢١\u200f/٣\u200f/٢٠٢٥، ٧:٠٥ م - ", "19:05"),
        ("[21.03.25, 19:05:59] ", "19:05"),
        ("[21/03/2025 à 19:05:59] ", "19:05"),
        ("[19:05, 21/03/2025] ", "19:05"),
        ("21/03/2025 19:05:59: ", "19:05"),
    ],
)
def test_the_time_in_the_form_of_any_region(read, stamp, clock):
    chat = read(f"{stamp}\u202a+7 900 000-00-00\u202c: See: 5 - 6")
    assert (chat.times, chat.texts) == ([f"2025-03-21 {clock}"], ["See: 5 - 6"])
    assert chat.speakers == [("other", "+7 900 000-00-00")]


def on_days(*days):
    return "".join(f"{day}, 10:00 - Olya: Hello\n" for day in days)


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (["03/04/25", "03/14/25"], "2025-03-04"),
        (["03/04/25", "14/04/25"], "2025-04-03"),
        (["03/04/25", "04/02/25"], "2025-03-04"),  # the other way, time would run backwards
        (["03/04/25", "02/05/25"], "2025-04-03"),
        (["03.04.25"], "2025-04-03"),
        (["04/04/25"], "2025-04-04"),
    ],
)
def test_the_whole_file_shows_the_order_of_day_and_month(read, days, first):
    assert read(on_days(*days)).times[0] == f"{first} 10:00"


def test_an_order_that_nothing_shows_is_asked_for(read):
    chat = on_days("03/04/25", "03/05/25")
    with pytest.raises(Problem, match=r"03/04/25.*--date-order dmy"):
        read(chat)
    assert read(chat, date_order="mdy").times == ["2025-03-04 10:00", "2025-03-05 10:00"]


def test_a_time_that_cannot_be_read_is_reported(read):
    chat = read(on_days("21.03.25", "31.02.25") + "22.03.25, 7:05 xy - Olya: When?")
    assert chat.texts == ["Hello"]
    assert [fault.values["position"] for fault in chat.state.faults] == ["line 2", "line 3"]


@pytest.mark.parametrize(
    "text", ["<sigh>", "By <credit card>", "a <b> c", "See example.org (it is good)", "Why was it deleted?"]
)
def test_typed_words_are_not_taken_for_a_stub(read, text):
    assert read(f"21.03.25, 10:00 - Olya: {text}").texts == [text]


def test_a_message_has_the_same_key_from_another_phone(read):
    iphone = read("[3/21/25, 8:14:31 AM] Пётр: Буду в семь")
    assert iphone.keys[0] in read(ANDROID).keys


def test_a_timetable_in_a_message_is_part_of_it(read):
    text = "Расписание\n24.03.2025 18:00 - Лекция: введение\n25.03.2025 9:30 - Семинар: задачи"
    chat = read(f"21.03.2025, 08:11 - Оля: {text}\n21.03.2025, 08:12 - Пётр: Ага\n22.03.25 08:00 - Оля: Еду")
    assert chat.texts == [text, "Ага", "Еду"]


def test_a_long_chat_whose_first_letter_outside_ascii_comes_late(read, monkeypatch):
    monkeypatch.setattr("tools.readers.large_text.HEAD_BYTES", 100)
    assert read(on_days("21.03.25") * 50 + "21.03.25, 10:01 - Olya: Привет, café").texts[-1] == "Привет, café"
