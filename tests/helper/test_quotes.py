"""Quotations are checked against what was read, whole or as they stream."""

import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helper.chunks import SourceText
from helper.quotes.checker import Checker, Said, checked, quotable_in
from helper.quotes.originals import Originals

ORIGINALS = Originals(
    [
        SourceText(
            "2026-03-03", "Slept badly; the neighbour's dog barked\nall night. Then I ran.", date(2026, 3, 3)
        ),
        SourceText("2026-03-05", "Всё утро шёл снег, и я читала.", date(2026, 3, 5)),
        SourceText("1660-10-13", "Went to see the fireworks on the river.", date(1660, 10, 13)),
        SourceText(
            "A Little Book of Sleep, Wishes", "A dream is the guardian of sleep, and never its disturber."
        ),
        SourceText("2026-03-07", "Met [Anna](https://example.com/anna) by the pond.", date(2026, 3, 7)),
        SourceText("2026-03-08", "Начал читать «Войну и мир».\n\nПотом долго гулял.", date(2026, 3, 8)),
        Said("", "Does he say that every dream is a lie?"),
    ]
)
TRUE = [
    'You wrote "the neighbour’s dog barked all night".',
    "Вы писали: «все утро шел снег».",
    "It says “A dream is … never its disturber”.",
    "It says “[a] dream is the guardian [of sleep]”.",
    "> A dream is the guardian\n> of sleep\n> — Wishes",
    'In "A Little Book of Sleep" there is more.',
    'Your "inner critic" is 5" tall, isn\'t it, as the boys\' club says?',
    'Run `echo "one two three"`.\n\n```\nprint("four five six")\n\nprint("and seven eight")\n```',
    'On 3 March: "dog … all night", and on 5 March: «всё утро шёл снег».',
    '"Then I ran" (3 March 2026), unlike on 9 March.',
    'On Oct. 13 he "went to see the fireworks".',
    "2. In March 2026 you said “Then I ran”.",
    '- 3 March: "Then I ran"\n- 5 March: «всё утро шёл снег»\n- 7 March: nothing',
    '"Then I ran" (3 March), «всё утро шёл снег»',
    'On 3 March "Then I ran" — and on 5 March «всё утро шёл снег».',
    'On 5 March you were sad. Earlier you wrote "Then I ran".',
    'Before 5 March you wrote "Then I ran".',
    'On Tuesday at 7 you wrote "Then I ran".',
    "3 и 5 марта: «Then I ran», а потом тишина.",
    "**03.03**: «Then I ran»",
    "> Then I ran. — 3 March",
    '"Then I ran" — 3 March, «всё утро шёл снег» — 5 March',
    "Сон говорит «да» переменам.",
    "> **3 March:** Then I ran.",
    "> *A dream is the guardian of sleep* (Wishes)",
    '> "A dream is the guardian of sleep" — Wishes',
    "“[T]he neighbour's dog barked”",
    '"Met Anna by the pond"',
    "Вы писали: «Начал читать «Войну и мир», и это всё.",
    "«Начал читать „Войну и мир“.\n\nПотом долго гулял». Вот.",
    '“Then I ran" is all that you wrote.',
    "В книге «По ту сторону принципа удовольствия» об этом больше.",
    'Ask yourself: "What do I need today?"',
    'You said "every dream is a lie".',
]
INNOCENT = [
    'You wrote about the sea, so try "The Old Man and the Sea" or "Life is a long river".',
    "3 марта ты смотрел «Москва слезам не верит».",
    "Можешь записать в дневник: «Сегодня я сделал достаточно».",
    'Freud writes (my translation): "Dreams keep watch over our sleep".',
    '"No pasa nada, hombre" means "it is all fine".',
    "В записи за 3 марта видно то, что называют «синдромом отложенной жизни».",
    'Your entries have a "two steps forward, one back" feel.',
    'You never wrote "I want to quit".',
    "Here is a draft:\n\n> Thank you for the offer. I need a week.",
    "> **Note:** this is not therapy.",
    'The entry is stored as:\n```json\n{"text": "you wrote this down"}\n\n"and this too"\n```',
    '| Was | Better |\n|---|---|\n| "he go to work" | "he goes to work" |',
    'Rereading 3 March, it is tempting to think "I shall never sleep".',
    "После 3 марта уточни у врача: «Когда можно вернуться в бассейн?»",
    "На упаковке написано «хранить в сухом месте».",
    "HTML has <q>a tag for this</q>, and 2 < 3 <exactly>.",
    'A stray " mark, and a stray « one.\n\nThen more.',
]
FALSE = [
    'You wrote "I slept like a stone".',
    "> I slept like a stone\n\nWishes, ch. 2",
    "What a night: <exact>I slept like a stone</exact>!",
    "What a night: «<exact>I slept like a stone</exact>»!",
    'What a night: <EXACT day="3">"I slept like a stone"</EXACT>!',
    "What a night: <exact>I slept like a stone\nAnd then?",
    "What a night: <exact>I slept like a stone</exa",
    "> <exact>Then I ran.\n\nI slept like a stone</exact>",
    "```\n<exact>I slept like a stone</exact>\n```",
    "Вы писали: «I slept like a stone».",
    "He writes „I slept like a stone“ once.",
    "He writes ‘I slept like a stone’ once.",
    "He writes 'I slept like a stone' once.",
    "From the book:\n> I slept\n> like a stone\n\nSo.",
    "> I slept like a stone\n\n— A Little Book of Sleep",
    '> "I slept like a stone" (Wishes)',
    'The entry is cut off: "I slept like a stone',
    '"Then I ran … like a stone" (3 March)',
    '"dog barked all night … Slept like a stone", you wrote.',
    'You wrote _"I slept like a stone"_.',
    "You said ‘…and slept like a stone’ once.",
    'On 3 March: "Then I "ran" and slept like a stone"',
    "Вы писали: «Then I ran.\n\nI was tired.\n\nI slept like a stone»",
    'It reads "I slept like a stone":\n```\ncode\n```',
    'Three marks ``` mean code.\n\nThe author says "I slept like a stone".',
    "You wrote:\n> Then I ran — and slept like a stone",
    'The book says "I slept like a stone".',
    'You wrote that you could "sleep like a stone".',
    'You wrote "Then I ran" and "I slept like a stone".',
    'Two entries stand out:\n- "Then I ran"\n- "I slept like a stone"',
    '| Day | Words |\n|---|---|\n| 3 March | "I slept like a stone" |',
]


def streamed(text, cuts, language="en", originals=ORIGINALS):
    pieces = []
    checker = Checker(originals, language, pieces.append)
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        checker.feed(text[start:end])
    checker.flush()
    return pieces


def shown(text, language="en"):
    return "".join(streamed(text, [], language))


@pytest.mark.parametrize("text", TRUE + INNOCENT)
def test_a_true_quotation_and_other_text_pass_unchanged(text):
    assert shown(text) == "".join(streamed(text, range(len(text)))) == text


@pytest.mark.parametrize("text", FALSE)
def test_an_invented_quotation_of_a_source_is_labelled(text):
    result = shown(text)
    assert "like a stone [not a quotation]" in result and not re.search("[\"«“„‘']I slept", result)
    assert "".join(streamed(text, range(len(text)))) == result


@pytest.mark.parametrize(
    "text", ["a dream is the guardian of slee", "the guardian is a dream", "ran. Всё утро"]
)
def test_part_of_a_word_another_order_or_two_entries_are_not_a_quotation(text):
    assert not ORIGINALS.holding(text)


@pytest.mark.parametrize(
    "text",
    [
        'On 5 March you wrote "Then I ran".',
        '- 2026-03-05: "Then I ran"',
        '"Then I ran" (5 марта), unlike on 3 March.',
        '"Then I ran", you wrote on March 3, 2025.',
        'On 5 March: "Then I ran", and on 3 March you rested.',
        '**5 March**\n- "Then I ran"',
        '- **05.03:** "Then I ran"',
        'On 5 March you wrote:\n\n> "Then I ran"',
        '"Then I ran" — 5 March\n«всё утро шёл снег» — 5 March',
    ],
)
def test_a_wrong_date_is_corrected(text):
    assert '"Then I ran" [this is from the entry of 2026-03-03]' in shown(text)


def test_a_translation_beside_its_original_is_left_alone():
    original, translation = "“A dream is the guardian of sleep”", "«Сновидение — страж сна»"
    for text in (
        f"Автор пишет: {original} — {translation}",
        f"Автор пишет: {translation} ({original})",
        f"Автор пишет:\n> {original}\n\n{translation}",
        "Автор пишет:\n> A dream is the guardian of sleep.\n>\n> Сновидение — страж сна.",
    ):
        assert shown(text, "ru") == text
    assert shown(f"Автор пишет: {translation}", "ru") == "Автор пишет: Сновидение — страж сна [не цитата]"


def test_a_date_within_a_block_is_checked():
    assert "entry of 2026-03-03]" in shown("> Then I ran.\n> — 5 March")


def test_each_line_of_a_block_is_judged_alone():
    block = "You wrote:\n> Then I ran.\n>\n> And then I flew."
    assert shown(block) == "You wrote:\n> Then I ran.\n>\nAnd then I flew. [not a quotation]"


def test_in_the_helpers_notes_only_exact_words_keep_their_marks_and_none_is_labelled():
    assert checked('"Then I ran", "like a hare".', ORIGINALS, "en") == '"Then I ran", like a hare.'


def test_a_short_quotation_is_checked_when_someone_is_said_to_have_written_it():
    assert shown("Вы писали: «ужасно спала».", "ru") == "Вы писали: ужасно спала [не цитата]."


def test_the_users_own_words_do_not_pass_for_a_books():
    assert shown('The author says "every dream is a lie".').endswith("[from our conversation].")


def test_text_before_a_quotation_is_not_held_back():
    pieces = []
    Checker(ORIGINALS, "en", pieces.append).feed('So far so good, but "I slept')
    assert pieces == ["So far so good, but"]


@settings(max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from([*TRUE, *INNOCENT, *FALSE, "<exact>", "</exact>", *"\n\n \"'«»<>`w"]), max_size=8
    ),
    st.data(),
)
def test_it_makes_no_difference_where_the_stream_is_cut(parts, data):
    text = "".join(parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=30)))
    for originals in (ORIGINALS, None):
        result = "".join(streamed(text, cuts, originals=originals))
        assert result == "".join(streamed(text, [], originals=originals))
        assert not re.search("(?i)</?exact[ >]", result)


@pytest.mark.parametrize("originals", [ORIGINALS, None])
@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("So <exact>Then I ran</exact>.", "en", "So “Then I ran”."),
        ("Вот: <exact>шёл снег</exact>.", "ru", "Вот: «шёл снег»."),
        ('So "<exact>Then I ran</exact>."', "en", 'So "Then I ran."'),
        ("So <exact>«Then I ran»</exact>.", "en", "So «Then I ran»."),
        ("So <exact>Then I ran\n\nNext.", "en", "So “Then I ran”\n\nNext."),
        ("So</exact> it <exact></exact>is <exa", "en", "So it is "),
        ("`<exact>ran</exact>`", "en", "`“ran”`"),
        ("a <", "en", "a <"),
    ],
)
def test_the_marker_becomes_ordinary_quotation_marks(text, language, expected, originals):
    for cuts in ([], range(len(text))):
        assert "".join(streamed(text, cuts, language, originals)) == expected


def test_a_marked_quotation_is_checked_however_short_and_for_its_date():
    assert shown("Try <exact>Walrus</exact>.") == "Try Walrus [not a quotation]."
    assert "entry of 2026-03-03]" in shown("5 March was <exact>Then I ran</exact>.")


async def test_the_marker_is_asked_for_but_neither_shown_nor_stored(start, model):
    bot = start()
    await bot.say("/note Woke at four")
    model.main = "So <exact>Woke at four</exact>, not <exact>walrus</exact>."
    assert (await bot.say("How was it?")).answer == "So “Woke at four”, not “walrus”."  # no digest yet
    reply = await bot.say("/journal 3 how did I sleep?")
    assert reply.answer == "So “Woke at four”, not walrus [not a quotation]."
    assert "Put a source's words in <exact></exact>." in model.last.text
    await bot.say("And?")
    assert (
        model.last.text.count("So “Woke at four”, not “walrus”.") == 2 and "<exact>W" not in model.last.text
    )


def test_a_follow_up_may_quote_originals_and_checked_quotations_but_not_notes():
    digest = (
        '[2026-03-03; mood: 2]\nThen I ran far.\n\n[Notes on 2026-03-05]\nShe read a lot: "snow all morning".'
    )
    originals = Originals(quotable_in(digest))
    assert [unit.day for unit in originals.holding("I ran far")] == [date(2026, 3, 3)]
    assert originals.holding("snow all morning") and not originals.holding("she read a lot")
