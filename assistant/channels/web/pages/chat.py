"""The chat page: the archive's messages, with the cards and the turns that are not in it."""

import heapq
from operator import attrgetter

from starlette.responses import JSONResponse, Response

from assistant.channels.web.request import PageRequest
from assistant.channels.web.turns import WebTurn
from core import clock
from memory.accounts.admission import has_telegram
from memory.archive.messages import StoredMessage
from memory.queues.confirmations import LIFETIME
from memory.web_views import View, WebCard

PAGE = 40  # messages


async def chat(visit: PageRequest) -> Response:
    browsing, before = visit.browsing, visit.count("before")
    await _collect_announcements(visit)
    view, last_card = await browsing.view(), await browsing.last_card()
    # Copied before the archive is read: a turn that ends in between is then shown once, as a running one.
    turns = [] if before else [t.snapshot() for t in visit.site.turns.of(visit.user, view) if t.page == "/"]
    running = [turn for turn in turns if not turn.finished]
    if view.private:
        said, has_earlier = _private_messages(visit, view), False
        recent = await browsing.cards(view.conversation, clock.now() - LIFETIME, None)
        cards = [card for card in recent if card.announced]
    else:
        found = await browsing.said(view.conversation, before + 1 if before else None, PAGE + 2)
        until = found.pop().time if before and found and found[-1].position == before else None
        said, has_earlier = found[-PAGE:], len(found) > PAGE
        cards = await browsing.cards(view.conversation, said[0].time if has_earlier else None, until)
    live = {await browsing.keyed(turn.key) for turn in running} - {0}
    said = [message for message in said if message.turn not in live]
    last = await _left_of(visit, turns[-1], said) if turns and turns[-1].finished else None
    entries: list[StoredMessage | WebCard | WebTurn] = [card for card in cards if card.id <= last_card]
    entries += [last] if last else []
    settled = not (before or running or last or view.private)
    return await visit.page(
        "chat.html",
        # Messages keep their own order: one that was delivered late has the time when it was written.
        entries=list(heapq.merge(said, sorted(entries, key=attrgetter("time")), key=attrgetter("time"))),
        turns=running,
        earlier=said[0].position if has_earlier and said else None,
        is_past=bool(before),
        unanswered=settled and said and said[-1].role == "user" and visit.person.models,
        view=view,
        private=view.private,
        conversations=await visit.person.memory.conversations.all(),
        traces=await browsing.traced(),
        last_card=last_card,
    )


async def news(visit: PageRequest) -> Response:
    await _collect_announcements(visit)
    after = visit.count("after")
    cards = await visit.browsing.announced_after(after)
    html = await visit.part("news.html", cards=cards) if cards else ""
    view = str(await visit.browsing.view())
    return JSONResponse({"html": html, "after": cards[-1].id if cards else after, "view": view})


async def _collect_announcements(visit: PageRequest) -> None:
    """Unless Telegram is there to deliver them, which reaches a user who is not looking."""
    if await visit.person.memory.notifications.waiting():
        runtime = visit.site.runtime
        if not (runtime.settings.telegram_bot_token and await has_telegram(runtime, visit.user)):
            await visit.browsing.take_announcements()


def _private_messages(visit: PageRequest, view: View) -> list[StoredMessage]:
    long_ago = clock.now() - LIFETIME  # they have no times, and go before any announcement
    return [
        StoredMessage(0, view.conversation, 0, None, long_ago, message.role, "typed", "", message.text)
        for message in visit.person.private_chat
        if message.role != "tool" and not message.calls
    ]


async def _left_of(visit: PageRequest, turn: WebTurn, said: list[StoredMessage]) -> WebTurn | None:
    """Strips a finished turn's snapshot of what the archive and cards have. None if the talk has moved on."""
    if said and said[-1].time > turn.time:
        return None
    texts, reply = [message.text for message in said[-2:]], turn.reply
    is_answered = reply.answer.strip() in texts
    reply.answer = "" if is_answered else reply.answer
    reply.notices = [notice for notice in reply.notices if notice not in texts]
    reply.files = reply.files if turn.view.private else []
    if is_answered or await visit.browsing.keyed(turn.key):
        turn.text, turn.file_names = "", []
    return turn
